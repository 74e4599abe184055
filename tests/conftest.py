import os
import signal
from pathlib import Path

import pytest
import toy

import sketchsmith
from sketchsmith.cli import main

pytest_plugins = ["ring_fixtures", "web_fixtures"]

# No test downloads anything. Those that need published weights use a cached copy, or skip.
os.environ["HF_HUB_OFFLINE"] = "1"
# A shell ignores Ctrl-C in its background jobs, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["SKETCHSMITH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the research data sets are not beside the project, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """Hundreds of short runs use these, and looking at them anew would be half of each."""
    folder = toy.write_pairs(tmp_path_factory.mktemp("pairs"), 24, grain=2)
    with pytest.MonkeyPatch.context() as patch:
        toy.remember_findings(patch.setattr, folder)
        yield folder


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return toy.write_backbone(tmp_path_factory.mktemp("backbone") / "model.safetensors")


@pytest.fixture(scope="session")
def run(pairs, tmp_path_factory):
    """A finished run with both directions."""
    folder = tmp_path_factory.mktemp("runs") / "boxes & <b>"
    config = toy.small(method="csgan-plus")
    return sketchsmith.train(pairs, folder, steps=150, config=config, device="cpu", quiet=True)


@pytest.fixture
def no_export(monkeypatch):
    toy.replace_export(monkeypatch.setattr, lambda *arguments: None)


@pytest.fixture
def command(capsys):
    """Run `sketchsmith ...` and return its status, standard output and standard error."""

    def call(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call
