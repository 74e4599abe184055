"""Run the notebook in a real kernel, on a small budget and with no download."""

import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).resolve().parents[1] / "notebooks" / "train-and-export.ipynb"
SMALL = 'MINUTES, EXAMPLES, BACKBONE = 0.05, 12, "none"'


def main(folder: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    (parameters,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    parameters.source += f"\n{SMALL}"
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    run, card, picture = (one.data for one in outputs if one.output_type == "execute_result")
    assert "<img" in run["text/html"] and "sketches" in card["text/html"] and "image/png" in picture
    assert (folder / "model.onnx").is_file()
    print("The notebook runs.")
    return notebook


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
