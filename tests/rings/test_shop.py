import pickle

import pytest

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, Shop
from sketchsmith.rings.share_codes import to_share_code


def shop_from(tmp_path, text):
    path = tmp_path / "shop.toml"
    path.write_text(text, encoding="utf-8-sig")
    return Shop.load(path)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("silver", ["sterling", "925", "Sterling Silver", "Ag925", "SILVER"]),
        ("yellow-gold", ["18ct", "750", "Au 750", "18 karat gold", "yellow gold"]),
        ("yellow-gold-14k", ["14k yellow gold", "585", "14KY", "14ct gold"]),
        ("rose-gold-14k", ["14kt pink gold", "585 red gold"]),
        ("white-gold", ["18K White Gold", "white_gold"]),
        ("platinum", ["Pt950", "950"]),
    ],
)
def test_metals_are_taken_as_people_type_them(name, spellings):
    assert {rings.STANDARD_SHOP.metal_name(typed) for typed in spellings} == {name}
    assert Ring.random(0, metal=spellings[0]).metal == name


@pytest.mark.parametrize(
    ("typed", "sold", "message"),
    [
        ("9ct gold", None, r"has no 9k gold\.$"),
        ("14k yelow gold", None, r"from: yellow-gold-14k, rose-gold-14k, white-gold-14k\.$"),
        ("gold", None, "Which metal"),
        ("999 silver", None, "Unknown metal"),
        ("gold plated silver", None, "Unknown metal"),
        ("14k yellow gold", ["yellow-gold"], r"has no 14k gold\.$"),
        ("yellow-gold", ["14k yellow gold"], r"has no 18k gold\.$"),
    ],
)
def test_another_carat_is_never_taken_or_suggested(typed, sold, message):
    with pytest.raises(SketchsmithError, match=message):
        Shop(sell=sold).metal_name(typed)


def test_a_shop_sells_what_it_lists_and_starts_with_the_first(tmp_path, ring):
    shop = shop_from(tmp_path, 'sell = ["14k rose gold", "platinum"]')
    assert list(pickle.loads(pickle.dumps(shop)).metals) == ["rose-gold-14k", "platinum"]
    assert Ring.random(0, shop=shop).metal == "rose-gold-14k"
    with pytest.raises(SketchsmithError, match="Unknown metal 'silver'"):
        rings.require_offered(ring, shop)


def test_the_price_is_for_the_metal_that_is_cast(ring):
    shop = Shop(
        metals={"silver": {"price_per_gram": 100}}, allowances={"polish": 0.1, "shrinkage_percent": 5}
    )
    report = rings.check(ring, shop)
    assert report.cast_weight / report.weight == pytest.approx((1.7 / 1.5) ** 2, rel=0.03)
    assert report.price == pytest.approx(100 * report.cast_weight, abs=0.06)


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"currency": "EUR"}, "1,800.62 EUR"),
        ({"currency": "JPY"}, "1,801 JPY"),
        ({"currency": "KWD"}, "1,800.617 KWD"),
        ({"currency": "€", "round_up_to": 5}, "1,805.00 €"),
    ],
)
def test_a_price_has_fees_tax_and_the_currencys_digits(settings, text):
    gold = {"price_per_gram": 80, "labour": 150, "fees": 30}
    shop = Shop(
        labour=9,
        engraving_fee=20,
        markup_percent=50,
        tax_percent=20,
        metals={"yellow-gold": gold},
        **settings,
    )
    assert shop.format_price(shop.price("750", 10.004288, engraved=True)) == text


def test_new_rings_keep_within_the_customers_choices(tmp_path):
    choices = 'size = ["US 8", "US 12"]\nheight = [3, 4.5]\npatterns = ["twist", "rails"]\nengraving = false'
    shop = shop_from(tmp_path, f"[choices]\n{choices}")
    ring = Ring.random(0, shop=shop)
    rings.require_offered(ring, shop)
    assert (ring.pattern, ring.height, ring.bore) == ("twist", 4.5, rings.parse_size("US 8"))
    for change, message in (
        ({"height": 6}, r"height must be from 3 to 4\.5 mm"),
        ({"size": "US 5"}, "bore must be from"),
        ({"pattern": "plait"}, "does not offer the plait"),
        ({"engraving": "Hi"}, "does not offer engraving"),
    ):
        with pytest.raises(SketchsmithError, match=message):
            rings.require_offered(ring.resized(**change), shop)


def test_a_collection_is_read_from_beside_the_shop_file_or_from_links(tmp_path, ring):
    ring.save(tmp_path / "designs" / "tide.json")
    entry = '[[collection]]\nname = "{}"\ndesign = "{}"\n'.format
    shop = shop_from(
        tmp_path, entry("Tide", "designs/tide.json") + entry("Ebb", f"/#ring={to_share_code(ring)}")
    )
    assert [(each.name, each.ring) for each in rings.collection(shop)] == [("Tide", ring), ("Ebb", ring)]
    with pytest.raises(SketchsmithError, match="The collection's 'Lost': Cannot read"):
        rings.collection(shop_from(tmp_path, entry("Lost", "lost.json")))


def test_a_live_shop_follows_its_file_and_outlasts_a_bad_save(tmp_path, caplog):
    path = tmp_path / "shop.toml"
    path.write_text("labour = 1")
    live = rings.LiveShop(path)
    assert live.current() is live.current()
    for text, labour in (("labour = 2", 2), ("", 2), ("labour =", 2), ("labour = 3", 3)):
        path.write_text(text)
        assert (live.current().labour, live.current().labour) == (labour, labour)
    assert caplog.text.count("not valid TOML") == 1


def test_there_is_no_price_until_the_shop_sets_a_rate(ring, tmp_path):
    shop = shop_from(tmp_path, "labour = 40\nmarkup_percent = 50\n[metals.silver]\nprice_per_gram = 2")
    assert rings.price(ring) is None
    assert rings.price(ring, shop) == pytest.approx((2 * rings.weight(ring) + 40) * 1.5, abs=0.01)


def test_a_shop_adds_metals_and_sets_limits(tmp_path):
    shop = shop_from(tmp_path, '[metals.bronze]\ndensity = 8.8\nlook = "rose-gold"\nmin_wire = 2')
    assert rings.check(Ring.random(0, metal="bronze", wire=2, shop=shop), shop).castable
    with pytest.raises(SketchsmithError, match="wire of 2 mm or more"):
        Ring.random(0, metal="bronze", wire=1.5, shop=shop)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("labor = 3", "Did you mean 'labour'"),
        ("[metals.sliver]\nprice_per_gram = 1", "Did you mean 'silver'"),
        ("[metals.silver]\nprice_per_gram = -1", "metals.silver.price_per_gram"),
        ("metals = 3", "metals: "),
        ('sell = ["9ct gold"]', "no 9k gold"),
        ("sell = []", "sell: "),
        ("[choices]\nheight = [9, 4]", "the least first"),
        ("[choices]\nsize = [7, 9]", "Which size is 7"),
        ("[allowances]\npolish = 0.26", "allowances.polish"),
        ("version = 9", "Upgrade sketchsmith"),
        ("labour =", "not valid TOML"),
    ],
)
def test_names_what_is_wrong_with_a_shop_file(tmp_path, text, message):
    with pytest.raises(SketchsmithError, match=message):
        shop_from(tmp_path, text)
