"""Install sketchsmith outside the checkout and use it there.

First from a wheel with no extras, and then from a git URL with the lowest versions that it declares.
"""

import re
import subprocess
import sys
import tempfile
import tomllib
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = ("train", "metrics", "trace", "video", "heic")


def lowest_versions() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = (one for name in EXTRAS for one in project["optional-dependencies"][name])
    return sorted({one.replace(">=", "==") for one in (*project["dependencies"], *extras)})


def main(folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    scripts = folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")

    def run(program: str, *arguments: object, succeeds: bool = True) -> str:
        words = [str(scripts / program), *map(str, arguments)]
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        assert (done.returncode == 0) == succeeds, f"{words}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    subprocess.run([sys.executable, "-m", "build", "--quiet", "--outdir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    run("pip", "install", wheel)
    run("python", "-c", "import torch", succeeds=False)
    run("sketchsmith", "doctor")
    run("sketchsmith", "ring", "new", "--out", "ring.json", "--seed", 1)
    run("sketchsmith", "ring", "render", "ring.json", "--out", "ring.png")
    run("sketchsmith", "ring", "export", "ring.json", "--out", "ring.stl")
    released = ROOT / "tests" / "fixtures" / "run-v1" / "run"
    run("sketchsmith", "export", released, "--out", "exported.onnx")
    assert "paint" in run("sketchsmith", "info", "exported.onnx")
    run("sketchsmith", "export", released, "--web", "site")
    assert (folder / "site" / "static" / "model-worker.js").is_file()
    assert "[train]" in run("sketchsmith", "train", ".", "--out", "run", succeeds=False)

    command = [str(scripts / "sketchsmith"), "studio", "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as studio:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", studio.stdout.readline())[0]
            with urllib.request.urlopen(address, timeout=30) as page:
                assert b"<html" in page.read()
        finally:
            studio.terminate()

    url = ROOT.as_uri().replace("file://", "file://localhost", 1)  # Older pips insist on a host.
    run("pip", "uninstall", "--yes", "sketchsmith")
    source = f"sketchsmith[{','.join(EXTRAS)}] @ git+{url}"
    run("pip", "install", "--no-compile", source, *lowest_versions(), "pytest", "httpx", "playwright")
    run("sketchsmith", "ring", "dataset", "--out", "rings", "--count", 4, "--pixels", 32)
    for method in ("pix2pix", "restore"):
        run(
            "sketchsmith",
            "train",
            "rings",
            "--out",
            method,
            "--steps",
            2,
            "--method",
            method,
            "--backbone",
            "none",
        )
    run("sketchsmith", "translate", "restore", "rings/testA", "--out", "translated")
    run(
        "sketchsmith", "evaluate", "translated", "rings/testB", "--metrics", "psnr,ssim", "--report", "scores"
    )
    tests = (ROOT / "tests" / name for name in ("images", "video", "server"))
    run("pytest", "--quiet", "-p", "no:cacheprovider", *tests)
    print("The wheel works, and so does the git URL at the lowest versions.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
