import pytest

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import describe_size, nearest_sizes, parse_size


@pytest.mark.parametrize(
    ("typed", "bore"),
    [
        ("US 7", 17.32),
        ("us7.5", 17.73),
        ("7 1/2 US", 17.73),
        ("US size 7¼", 17.52),
        ("UK N", 17.11),
        ("UK N½", 17.31),
        ("n 1/2", 17.31),
        ("UK S", 19.10),
        ("UK U", 19.89),
        ("U UK", 19.89),
        ("UK M", 16.71),
        ("UK Z+1", 22.28),
        ("ISO 54", 17.19),
        ("54", 17.19),
        ("JP 13", 17.0),
        ("17.3mm", 17.3),
        (" 17,3 mm ", 17.3),
    ],
)
def test_reads_sizes_as_people_type_them(typed, bore):
    assert parse_size(typed) == pytest.approx(bore, abs=0.006)


@pytest.mark.parametrize(("typed", "readings"), [("7", "'US 7'.*'JP 7'"), (17, "'US 17'.*'JP 17'.*'17 mm'")])
def test_asks_which_system_a_bare_number_is_in(typed, readings):
    with pytest.raises(SketchsmithError, match=f"Which size.*{readings}"):
        parse_size(typed)


@pytest.mark.parametrize("typed", ["", "large", "US N", "UK 7", "US -3", "nan", "US 99", "54 mm", "7" * 400])
def test_refuses_what_is_not_a_ring_size(typed):
    with pytest.raises(SketchsmithError, match=r"Cannot read the size|Rings run from"):
        parse_size(typed)


@pytest.mark.parametrize("bore", [12.0, 15.5, 17.32, 22.5, 25.0])
def test_the_sizes_it_shows_can_be_typed_back(bore):
    for system, size in nearest_sizes(bore).items():
        assert parse_size(f"{system} {size}") == pytest.approx(bore, abs=0.17)


def test_always_shows_millimetres():
    assert describe_size(parse_size("US 7")) == "17.32 mm (US 7, UK N½, ISO 54, JP 14)"
