"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import incumbent
import numpy as np
import pytest
import torch
import toy
from video.test_video import write_clip

from sketchsmith import rings
from sketchsmith.cli import app
from sketchsmith.images import write_image
from sketchsmith.networks import NetworkConfig
from sketchsmith.recipes.tables import merge
from sketchsmith.training.losses import LossConfig
from sketchsmith.training.recipe import Recipe, resolve

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, run):
    """What the examples assume that the reader has."""
    monkeypatch.chdir(tmp_path)
    toy.write_pairs(tmp_path / "my-data", 10)
    toy.write_pairs(tmp_path / "my-data", 2, ["testA", "testB"], first=50)
    write_image("sketch.png", rings.sketch(rings.Ring.random(0), "flat"))
    Path("shop.toml").touch()
    named = (f"{file.name},{file.name}\n" for file in sorted(Path("my-data/trainA").iterdir())[:4])
    Path("pairs.csv").write_text("a_file,b_file\n" + "".join(named))
    shutil.copytree(run.folder, "runs/faces")
    write_clip(tmp_path / "clip.mp4", count=3)
    for name in ("latest_net_G_A.pth", "latest_net_G_B.pth"):
        torch.save(incumbent.resnet(blocks=1, width=2).state_dict(), name)
    for seed in range(3):
        for split in ("train", "val"):
            write_image(f"facades/{split}/{seed}.png", np.hstack(toy.pair(seed)))


@pytest.fixture
def in_miniature(monkeypatch, run):
    """The real commands, on tiny networks for two steps, with no download and no server left running."""
    dataset = rings.dataset

    def shrunk(settings, **options):
        resolve(settings, **options)
        networks = {"backbone": "none"} if settings.get("init") else toy.small()["networks"]
        tiny = {"budget": {"steps": 2}, "networks": networks, "data": {"size": 32}}
        return resolve(merge(settings, tiny), **options)

    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr("sketchsmith.training.plan.resolve", shrunk)
    monkeypatch.setattr(rings, "dataset", lambda out, _, **given: dataset(out, 2, **given | {"pixels": 32}))
    toy.replace_export(
        monkeypatch.setattr,
        lambda _, info, __, path: shutil.copy(run.models[info.direction], path),
    )
    monkeypatch.setattr("sketchsmith.networks.pretrained.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    monkeypatch.setattr("sketchsmith.deploy.site.runtime_files", dict)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_, **__: None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, readers_folder, in_miniature, command):
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(text, {})
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)\n", text)):
            Path(named[1]).write_text(text)
        elif language == "sh":
            for line in text.splitlines():
                words = shlex.split(line, comments=True)
                if words[:1] == ["sketchsmith"]:
                    # Tracing at full size would take most of the suite's time.
                    small = [word if word != "800" else "32" for word in words[1:]]
                    status, _, err = command(*small)
                    assert status == 0, f"{line}\n{err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_names_every_setting_and_option():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    tables = [field.annotation for field in Recipe.model_fields.values()]
    keys = [key for table in tables for key in getattr(table, "model_fields", ())]
    keys += [
        key
        for table in (LossConfig, NetworkConfig)
        for one in table.registered_options()
        for key in one.model_fields
    ]
    commands = [
        app[name]
        for name in ("train", "compare", "reproduce", "translate", "evaluate", "import", "export", "info")
    ]
    options = [
        one.name for each in commands for one in each.assemble_argument_collection() if one.name[:2] == "--"
    ]
    assert [name for name in keys + options if not re.search(f"[` ]{name}[` ]", reference)] == []
