import pytest
import torch

from sketchsmith.errors import SketchsmithError
from sketchsmith.networks.pretrained import read_weights


@pytest.mark.parametrize("zipped", [False, True])
def test_both_of_torchs_formats_are_read(tmp_path, zipped):
    grid = torch.rand(4, 6)
    saved = {"turned": grid.T, "part": grid[1:, 2:], "count": torch.tensor(3), "half": grid.half()}
    saved["parameter"] = torch.nn.Parameter(grid * 2)
    torch.save(saved, tmp_path / "net.pth", _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(read_weights(tmp_path / "net.pth"), saved, rtol=0, atol=0)
    (tmp_path / "cut.pth").write_bytes((tmp_path / "net.pth").read_bytes()[:-8])
    with pytest.raises(SketchsmithError, match="damaged"):
        read_weights(tmp_path / "cut.pth")


@pytest.mark.parametrize("zipped", [False, True])
def test_code_in_a_file_of_weights_is_not_run(tmp_path, zipped):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    torch.save({"weight": Touches()}, tmp_path / "net.pth", _use_new_zipfile_serialization=zipped)
    with pytest.raises(SketchsmithError, match="not a file of weights"):
        read_weights(tmp_path / "net.pth")
    assert not (tmp_path / "touched").exists()
