"""Install sketchsmith outside the checkout, from a wheel and from a git URL, and use it there."""

import re
import subprocess
import sys
import tempfile
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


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
    run("sketchsmith", "ring", "new", "--out", "ring.json", "--seed", 1)
    run("sketchsmith", "ring", "render", "ring.json", "--out", "ring.png")
    run("sketchsmith", "ring", "export", "ring.json", "--out", "ring.stl")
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
    run(
        "pip",
        "install",
        "--constraint",
        ROOT / "constraints.txt",
        f"sketchsmith[train,trace] @ git+{url}",
    )
    run("sketchsmith", "ring", "dataset", "--out", "rings", "--count", 4, "--pixels", 32)
    run(
        "sketchsmith",
        "train",
        "rings",
        "--out",
        "run",
        "--steps",
        2,
        "--method",
        "pix2pix",
        "--backbone",
        "none",
    )
    run("sketchsmith", "translate", "run", "rings/testA", "--out", "translated")
    print("The wheel and the git URL both install and work.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
