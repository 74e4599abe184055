from sketchsmith.cli import demo, run_app
from sketchsmith.images import read_image


def test_the_demo_goes_from_nothing_to_a_report_a_render_and_a_solid(tmp_path, capsys):
    options = ["--count", "4", "--minutes", "0.01", "--pixels", "32", "--backbone", "none"]
    assert run_app(demo.app, [str(tmp_path), *options]) == 0
    assert (
        capsys.readouterr().out.splitlines()[-1] == f"Report: {(tmp_path / 'run' / 'report.html').resolve()}"
    )
    assert read_image(tmp_path / "unseen" / "unseen-00000.png").shape == (32, 32, 3)
    assert read_image(tmp_path / "ring.png").std() > 10
    assert (tmp_path / "ring.stl").stat().st_size > 10_000
