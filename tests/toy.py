"""Small tasks and small settings, so that real trainings take seconds."""

import itertools
import json

import numpy as np
import torch
from safetensors.torch import save_file

import sketchsmith
from sketchsmith.images import write_image
from sketchsmith.inference import canvas, variation
from sketchsmith.recipes.tables import merge

INK, PAPER = (20, 20, 20), (240, 240, 240)
RED, BLUE, GROUND = (170, 30, 30), (30, 30, 170), (120, 200, 230)


def boxes(seed, height=32, width=32):
    random = np.random.default_rng(seed)
    mask = np.zeros((height, width), bool)
    for _ in range(3):
        top, left = random.integers(0, height * 3 // 4), random.integers(0, width * 3 // 4)
        mask[top : top + height // 4, left : left + width // 3] = True
    return mask


def paint(mask, colour, ground):
    return np.where(mask[..., None], colour, ground).astype(np.uint8)


def pair(seed, height=32, width=32, colour=RED):
    """Black boxes on white, and the same boxes in colour on light blue."""
    mask = boxes(seed, height, width)
    return paint(mask, INK, PAPER), paint(mask, colour, GROUND)


def write_pairs(root, count=16, folders=("trainA", "trainB"), first=0, grain=0, **shape):
    """Without `grain`, the targets have two colours, and are taken for label maps."""
    for seed in range(first, first + count):
        for folder, picture in zip(folders, pair(seed, **shape), strict=True):
            picture += np.random.default_rng(seed).integers(0, grain + 1, picture.shape, np.uint8)
            write_image(root / folder / f"{seed}.png", picture)
    return root


def write_unpaired(root, count=16, prefix="other"):
    for seed in range(count):
        write_image(root / "trainA" / f"{seed}.png", pair(seed)[0])
        write_image(root / "trainB" / f"{prefix}{seed}.png", pair(1000 + seed)[1])
    return root


def write_metadata(folder, rows):
    (folder / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def small(preset="fast", **changes):
    """Settings that keep a preset's structure and shrink its networks."""
    networks = {"backbone": "none", "widths": [8, 16], "width": 4, "blocks": 1}
    base = {"preset": preset, "networks": networks, "data": {"size": 32}}
    return merge(base, changes)


def crops(image):
    """Whole pictures, with all that a generator may ask for in training."""
    from sketchsmith.training.batch import Crops

    count, _, height, width = image.shape
    noise = torch.from_numpy(variation.noise(0, (0, 0, width, height))).expand(count, -1, -1, -1)
    look = torch.zeros(count, variation.LOOK_WIDTH)
    return Crops(image, torch.tensor([canvas.WHOLE_WINDOW] * count), noise=noise, look=look)


def write_backbone(path):
    """A ResNet-18 with random weights, under the names that transformers gives them."""
    random, tensors = torch.Generator().manual_seed(0), {}

    def add(prefix, inputs, outputs, kernel):
        weight = torch.randn(outputs, inputs, kernel, kernel, generator=random) / (inputs * kernel**2) ** 0.5
        tensors[f"{prefix}.convolution.weight"] = weight
        for name, centre in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            noise = 0.1 * torch.randn(outputs, generator=random)
            tensors[f"{prefix}.normalization.{name}"] = centre + noise

    add("resnet.embedder.embedder", 3, 64, 7)
    for stage, (inputs, outputs) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)]):
        prefix = f"resnet.encoder.stages.{stage}.layers"
        add(f"{prefix}.0.layer.0", inputs, outputs, 3)
        for layer in ("0.layer.1", "1.layer.0", "1.layer.1"):
            add(f"{prefix}.{layer}", outputs, outputs, 3)
        if stage:
            add(f"{prefix}.0.shortcut", inputs, outputs, 1)
    save_file(tensors, path)
    return path


def replace_export(patch, export):
    """Exporting takes seconds, and has tests of its own. Without a true model file, none is scored."""
    from sketchsmith.training import publishing

    patch(publishing, "export", export)
    patch(publishing, "add_record", lambda *_: None)
    patch(publishing, "score_delivered", lambda *_: None)


def remember_findings(patch, folder):
    """Profile the data in `folder` only once each way, and test any pictures for pairs only once."""
    from sketchsmith.data import pair_detection, profile

    profiles, significances = {}, {}

    def profile_once(scan, target):
        if scan.layout.a.parent != folder:
            return profile.profile_dataset(scan, target)
        key = scan.fingerprint, scan.paired, len(scan.sources["a"]), target
        if key not in profiles:
            profiles[key] = profile.profile_dataset(scan, target)
        return profiles[key]

    def match_once(first, second):
        key = tuple(hash(one.tobytes()) for one in (*first, *second))
        if key not in significances:
            significances[key] = pair_detection.match_significance(first, second)
        return significances[key]

    patch("sketchsmith.training.plan.profile_dataset", profile_once)
    patch("sketchsmith.data.scan.match_significance", match_once)


def train_saving_every_step(data, out, steps, saving):
    """For a process that will be killed. It sets `saving` as its third save begins."""
    from sketchsmith.training import loop
    from sketchsmith.training.run import checkpoint

    replace_export(setattr, lambda *_: None)
    if saving is not None:
        loop.SAVE_EVERY_SECONDS, loop._SAVING_SHARE = 0, 1e9
        saves = itertools.count()

        def save_and_tell(*arguments):
            if next(saves) == 2:
                saving.set()
            save_file(*arguments)

        checkpoint.save_file = save_and_tell
    sketchsmith.train(data, out, steps=steps, config=small(), device="cpu", quiet=True)
