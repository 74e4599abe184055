import pytest
import torch
import toy

import sketchsmith
from sketchsmith.data.layout import find_layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import write_image
from sketchsmith.training.plan import plan
from sketchsmith.training.trainer import Trainer

CLEAN = "a_file,b_file\n0.png,other0.png\n1.png,other1.png\n"


@pytest.fixture
def data(tmp_path):
    toy.write_unpaired(tmp_path / "data", 6)
    for number in range(2):
        write_image(tmp_path / "data" / "trainB" / f"other{number}.png", toy.pair(number, colour=toy.BLUE)[1])
    return tmp_path / "data"


def planned(data, text, /, **settings):
    (data / "list.csv").write_bytes(text.encode())
    settings["data"] = settings.get("data", {}) | {"pairs": str(data / "list.csv")}
    return plan(find_layout(data), settings, "Settings")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        '\ufeffA_File; b_file\r\n"1.PNG";other1.png\r\n\r\n0.png ; other0.png;\r\n;\r\n',
        "note\ta_file\tb_file\nx\ttrainA\\0.png\ttrainB/other0.png\ny\t1\tother1\nagain\t1\tother1",
        "a_set,a_file,b_set,b_file\ntrainA,0.png,trainB,other0.png\ntrainA,1.png,trainB,other1.png\n"
        "testA,2.png,testB,other2.png\ntestB,other3.png,trainB,other3.png\n",
    ],
)
def test_a_list_as_people_save_it_names_the_same_pairs(data, text):
    made = planned(data, text)
    names = [[source.path.name for source in made.scan.sources[side]] for side in "ab"]
    assert names == [["0.png", "1.png"], ["other0.png", "other1.png"]]
    assert [len(singles) for singles in made.scan.singles.values()] == [4, 4]
    assert "2 pairs, with 4 A and 4 B" in made.explanation[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must name the columns"),
        ("0.png,other0.png\n", "must name the columns"),
        ("a_file,b_file\n", "names no pair"),
        (CLEAN + "9.png,other2.png\n", r"line 4: .*trainA has no picture named '9.png'"),
        (CLEAN + "2.png\n", "line 4: .*trainB has no picture named ''"),
    ],
)
def test_a_bad_list_gets_a_plain_message(data, text, message):
    with pytest.raises(SketchsmithError, match=message):
        planned(data, text)


@pytest.mark.parametrize("settings", [{"data": {"pairing": "paired"}}, {"method": "pix2pix"}])
def test_the_listed_pairs_are_used_alone_on_request_or_without_a_cycle(data, settings):
    made = planned(data, CLEAN, **settings)
    assert len(made.scan.sources["a"]) == 2 and not any(made.scan.singles.values())


def test_paired_terms_see_only_listed_pairs_and_the_others_see_every_picture(
    data, tmp_path, monkeypatch, no_export
):
    (data / "list.csv").write_text(CLEAN)
    step, seen = Trainer.step, []

    def watched(trainer, batch, number, progress):
        logged = step(trainer, batch, number, progress)
        a, b = batch["a"].image, batch["b"].image
        seen.append((set(logged), torch.equal(a[:, 0] < 0, b[:, 1] < 0), bool((b[:, 2] < 0).any())))
        return logged

    monkeypatch.setattr(Trainer, "step", watched)
    settings = toy.small(data={"zoom": 0, "warp": 0}, step={"adversarial_from": 0})
    sketchsmith.train(data, tmp_path / "run", pairs=data / "list.csv", steps=24, config=settings, quiet=True)
    with_pairs = [(match, red) for terms, match, red in seen if "synthesized_b" in terms]
    without = [(terms, red) for terms, _, red in seen if "synthesized_b" not in terms]
    assert set(with_pairs) == {(True, False)}
    assert any(red for _, red in without)
    for terms, _ in without:
        assert terms == {f"{name}_{side}" for name in ("cycle", "adversarial", "d") for side in "ab"}


def test_the_ring_studys_list_gives_its_training_pairs(real_data):
    settings = {"data": {"pairs": str(real_data / "rings-pairs.csv")}}
    assert len(plan(find_layout(real_data / "rings"), settings, "Settings").scan.sources["a"]) == 73
