from pathlib import Path

import pytest

from sketchsmith.data.layout import Layout
from sketchsmith.data.pair_list import read_pair_list
from sketchsmith.errors import SketchsmithError

FILES = {"a": [Path("A/0.png"), Path("A/1.png")], "b": [Path("B/x.png"), Path("B/y.png")]}


def pairs(folder, text):
    (folder / "pairs.csv").write_text(text, encoding="utf-8")
    return read_pair_list(folder / "pairs.csv", Layout(Path("A"), Path("B")), FILES)


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\na_file;b_file\n0.png;y.png\n",
        '\ufeff"sep=:"\r\na_file:b_file\r\n0.png:y.png',
        "A File,B File\n0.png,y.png\n",
        'File-B, File-A\n"y.png", "0.png"\n',
        "My pairs, March;\n;\n\naFile;bFile\n0.png;y.png\n",
        "A Set,A File,B Set,B File\nA,0.png,B,y.png\ntestA,1.png,testB,x.png\n",
    ],
)
def test_a_list_from_a_spreadsheet_names_the_same_pair(tmp_path, text):
    assert pairs(tmp_path, text) == [(Path("A/0.png"), Path("B/y.png"))]


def test_lines_are_counted_from_the_top_of_the_file(tmp_path):
    with pytest.raises(SketchsmithError, match="line 5: "):
        pairs(tmp_path, "sep=;\na_file;b_file\n0.png;y.png\n\n7.png;x.png\n")
