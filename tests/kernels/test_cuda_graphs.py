"""As much of the CUDA path as a CPU can run. A stand-in for a CUDA graph replays torch's operators."""

from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import pytest
import torch
import toy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from sketchsmith.errors import SketchsmithError
from sketchsmith.inference import canvas
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.networks.generator import RGB
from sketchsmith.recipes.tables import merge
from sketchsmith.training import train
from sketchsmith.training.recipe import resolve
from sketchsmith.training.trainer import Trainer

aten = torch.ops.aten


class RecordedGraph(TorchDispatchMode):
    """Like the real one, it keeps tensors by address and numbers by value, and refuses to read a tensor."""

    replays = 0

    def __init__(self):
        super().__init__()
        self.calls, self.fresh = [], True

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        assert operator not in (
            aten._local_scalar_dense.default,
            aten.nonzero.default,
            aten.lift_fresh.default,
        )
        result = operator(*arguments, **(keywords or {}))
        if operator.namespace == "aten":
            given, made = tree_map_only(
                torch.Tensor, torch.Tensor.detach, ((arguments, keywords or {}), result)
            )
            self.calls.append((operator, *given, made))
        return result

    @torch.no_grad()
    def replay(self):
        RecordedGraph.replays += 1
        if self.fresh:  # A real recording runs nothing, but this one has just run the step.
            self.fresh = False
            return
        for operator, arguments, keywords, results in self.calls:
            if not operator.is_view and operator is not aten._unsafe_view.default:
                new = operator(*arguments, **keywords)
                for place, value in zip(tree_leaves(results), tree_leaves(new), strict=True):
                    if place is not None:
                        place.copy_(value)


@pytest.fixture
def graphs_on_the_cpu(monkeypatch):
    @contextmanager
    def recording(graph, stream):
        with graph:
            yield

    stand_ins = {"CUDAGraph": RecordedGraph, "graph": recording, "stream": nullcontext}
    for name, stand_in in (stand_ins | {"Stream": Mock, "current_stream": Mock}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr("sketchsmith.training.trainer.accelerate", lambda *_: None)
    monkeypatch.setattr(RecordedGraph, "replays", 0)


def run_steps(settings, backbone, compiled, steps):
    recipe = resolve(merge(settings, {"optimizer": {"bfloat16": False}}))
    features = load_backbone(str(backbone)) if recipe.uses_backbone else None
    trainer = Trainer(recipe, {"a": RGB, "b": RGB}, features, torch.device("cpu"), compiled=compiled)
    losses = []
    for number in range(steps):
        planes = (torch.from_numpy(canvas.to_nchw(picture[None])) for picture in toy.pair(number))
        batch = {side: toy.crops(image) for side, image in zip("ab", planes, strict=True)}
        logged = trainer.step(batch, number, 0.6 + 0.3 * number / steps)
        losses += [value.item() for value in logged.values()]
    return losses


@pytest.mark.parametrize(
    ("preset", "method"), [("paper", "csgan"), ("paper", "pix2pix"), ("fast", "csgan-plus")]
)
def test_replayed_steps_equal_eager_ones(graphs_on_the_cpu, monkeypatch, backbone, preset, method):
    monkeypatch.setattr(torch.nn.Module, "compile", lambda *_, **__: None)
    settings = toy.small(preset, method=method)
    if method == "csgan":
        # A rate kept on the device is rounded to float32, and a fast game would blow that up.
        settings["step"] = {"pool": 5}
        settings["optimizer"] = {"learning_rate": 2e-5, "discriminator_learning_rate": 2e-5}
    if preset == "fast":
        settings["networks"]["backbone"] = str(backbone)
    eager, replayed = (run_steps(settings, backbone, compiled, 12) for compiled in (False, True))
    assert RecordedGraph.replays >= 6
    assert replayed == pytest.approx(eager, rel=2e-4)


@pytest.mark.parametrize("preset", ["paper", "fast"])
def test_the_networks_compile_as_whole_graphs(graphs_on_the_cpu, monkeypatch, backbone, preset):
    compile_module, graphs = torch.nn.Module.compile, []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    monkeypatch.setattr(
        torch.nn.Module,
        "compile",
        lambda self, **options: compile_module(self, **options, backend=backend, fullgraph=True),
    )
    settings = toy.small(preset, method="pix2pix" if preset == "fast" else "csgan")
    if preset == "fast":
        settings["networks"]["backbone"] = str(backbone)
    eager, compiled = (run_steps(settings, backbone, compiled, 2) for compiled in (False, True))
    assert len(graphs) >= 2
    assert compiled == pytest.approx(eager, rel=1e-3)


def test_compiling_is_refused_without_cuda(pairs, tmp_path):
    with pytest.raises(SketchsmithError, match="for CUDA"):
        train(pairs, tmp_path, device="cpu", compile=True)
