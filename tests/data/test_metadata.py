import unicodedata
from pathlib import Path

import pytest
import toy

from sketchsmith.data.metadata import find_conditions, read_rows
from sketchsmith.errors import SketchsmithError
from sketchsmith.inference.conditions import Condition

DECOMPOSED = unicodedata.normalize("NFD", "été")


def found(values):
    return find_conditions(
        [{"x": value} for value in values], [Path(f"{n}.png") for n in range(len(values))], None
    )


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        (["winter"] * 3 + ["été"] * 3, ["WINTER", " winter ", "winter", DECOMPOSED, "été", "Été\xa0"]),
        (["New York"] * 3 + ["Oslo"], ["\uff4eew york", "New  York", "New York", "Oslo"]),
        ([True, False, True, True], ["TRUE", "false", True, "true"]),
        ([8, 9.5, -1, 8], ["8", 9.5, " -1 ", "08"]),
        ([1, 2, 3, 4, 10.5, 0.00002], ["1", "2", "3", "4", "10.5", "2E-5"]),
    ],
)
def test_values_as_people_type_them_give_the_same_condition(clean, typed):
    (condition,), _ = found(clean)
    assert found(typed) == ([condition], [])
    assert list(map(condition.encode, typed)) == list(map(condition.encode, clean))


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (["a", "A", " a"], "never varies"),
        ([8, "8", "8.0"], "never varies"),
        ([f"00{n}" for n in range(6)], "identifier"),
    ],
)
def test_a_column_that_cannot_steer_gets_a_note(values, note):
    conditions, (said,) = found(values)
    assert not conditions and note in said


@pytest.mark.parametrize(
    ("values", "message"), [(["1,5", "2", "2"], "no comma"), (["a", "b", " "], "no 'x' for 2.png")]
)
def test_an_ambiguous_or_blank_value_is_refused(values, message):
    with pytest.raises(SketchsmithError, match=message):
        found(values)


def test_digits_among_words_are_categories():
    assert found(["8", "large", "8"])[0][0].choices == ("8", "large")


def test_a_line_repeated_in_another_spelling_is_no_conflict(tmp_path):
    rows = [
        {"file_name": "a.png", "x": "winter", "y": 8},
        {"file_name": " A.png ", "x": "Winter", "y": "8.0"},
    ]
    toy.write_metadata(tmp_path, rows)
    assert read_rows(tmp_path, [tmp_path / "a.png"]) == [{"x": "winter", "y": 8}]


def test_a_stored_models_categories_match_in_any_spelling_that_is_clear():
    season = Condition(name="season", default="Winter", choices=("Winter", DECOMPOSED, "dry", "DRY"))
    assert [season.encode(one).index(1) for one in ("Winter", " winter", "ÉTÉ", "dry", "DRY")] == [
        0,
        0,
        1,
        2,
        3,
    ]
    with pytest.raises(SketchsmithError, match=r"Choose from: \['dry', 'DRY'\]"):
        season.encode("Dry")
