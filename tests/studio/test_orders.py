import csv
import hmac
import io
import json
import sqlite3
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from server.serving import MARKUP, client_of, reason, started
from studio.inboxes import eventually, inbox

import sketchsmith
from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.studio.ring_app import ring_app

RING = rings.Ring.random(1, metal="yellow-gold")
RATES = 'currency = "EUR"\nlabour = 80\n[metals.yellow-gold]\nprice_per_gram = 60\n'
CUSTOMER = {"name": "A Customer", "email": "customer@example.com"}


def request(client, ring=RING, customer=CUSTOMER, headers=None, **more):
    body = {"design": ring.model_dump(mode="json"), "customer": customer, **more}
    return client.post("api/orders", content=json.dumps(body), headers=headers)


def reference_in(response):
    return response.raise_for_status().json()["reference"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.toml"
    path.write_text(RATES)
    with client_of(ring_app(path)) as client:
        yield client, path


@pytest.fixture
def open_shop(running, tmp_path, monkeypatch):
    """One running studio, whose file each test rewrites, with a new book."""
    monkeypatch.setattr("sketchsmith.studio.orders.notices.FIRST_RETRY_SECONDS", 0.01)
    client, path = running

    def rewrite(settings="per_visitor_per_hour = 99", rates=RATES):
        path.write_text(f"{rates}[orders]\nbook = '{tmp_path / 'book.sqlite'}'\n{settings}")
        return client, path

    return rewrite


def test_an_order_is_priced_stored_and_packed(open_shop, command, tmp_path):
    client, path = open_shop()
    reference = reference_in(request(client, customer=CUSTOMER | {"note": MARKUP}))
    price = rings.check(RING, rings.Shop.load(path)).price
    open_shop(rates=RATES.replace("60", "90"))

    [order] = sketchsmith.orders.list(path)
    assert (order.reference, order.design, order.quote.price) == (reference, RING, price)
    assert order.quote.rows["Price"] in command("orders", "list", "--shop", path)[1]
    assert MARKUP in command("orders", "show", reference.lower().replace("-", ""), "--shop", path)[1]
    assert command("orders", "pack", reference, "--out", tmp_path / "order.zip", "--shop", path)[0] == 0
    with zipfile.ZipFile(tmp_path / "order.zip") as pack:
        assert pack.read("ring.stl") == rings.export(RING, "stl")
        assert reference.encode() in pack.read("job-sheet.html")
        assert b"&lt;img src=x&gt;" in pack.read("job-sheet.html")
    assert "no order 'X'" in command("orders", "show", "X", "--shop", path)[2]
    assert sys.platform == "win32" or (tmp_path / "book.sqlite").stat().st_mode & 0o077 == 0


def test_a_double_click_is_one_order_and_another_ring_is_another(open_shop):
    client, path = open_shop()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: request(client).json(), range(4)))
    assert len({answer["reference"] for answer in answers}) == 1
    assert sorted(answer["repeat"] for answer in answers) == [False, True, True, True]
    request(client, RING.resized("US 8"))
    assert len(sketchsmith.orders.list(path)) == 2


def test_a_new_rate_is_picked_up_and_the_old_price_is_not_taken(open_shop):
    client, path = open_shop()

    def price():
        return client.post("api/ring/check", content=RING.to_json()).json()["price"]

    old = price()
    open_shop(rates=RATES.replace("60", "90"))
    assert "price has just changed" in reason(request(client, price=old), 409)
    assert sketchsmith.orders.list(path) == []
    new = price()
    assert new > old
    for half_saved in ("", "labour = "):
        path.write_text(half_saved)
        assert price() == new
    assert request(client, price=new).status_code == 200


def test_visitors_get_no_casting_files_orders_or_secrets(open_shop):
    secrets = "webhook = 'http://127.0.0.1/hush'\nwebhook_secret = 'hush'\nemail = 'hush@example.com'\n"
    client, path = open_shop(f"{secrets}[orders.smtp]\nhost = 'localhost'\npassword = 'hush'")
    for action in ("export", "export?format=3mf", "export?format=obj", "export?format=dxf", "pack"):
        assert "no casting files" in reason(client.post(f"api/ring/{action}", content=RING.to_json()), 403)
    assert client.post("api/ring/export?format=glb", content=RING.to_json()).status_code == 200
    assert client.get("api/orders").status_code == 405
    for route in ("", "api/catalogue", "api/model", "openapi.json"):
        assert "hush" not in client.get(route).text
    assert "hush'" not in repr(rings.Shop.load(path))


def test_a_studio_without_orders_takes_none(studio):
    assert "does not take orders" in reason(request(studio), 403)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"customer": {"name": "A"}}, "an email address or a phone number"),
        ({"customer": CUSTOMER | {"name": " \n"}}, "name: "),
        ({"customer": CUSTOMER | {"email": "a@example.com\r\nBcc: b@example.com"}}, "one address"),
        ({"customer": CUSTOMER | {"note": "x" * 2001}}, "2000"),
        ({"customer": []}, "customer: "),
        ({"ring": RING.model_copy(update={"wire": 0.6})}, "wire"),
    ],
)
def test_a_bad_request_gets_a_reason_and_stores_nothing(open_shop, changes, words):
    client, path = open_shop()
    refusal = reason(request(client, **changes))
    assert words in refusal
    assert "sketchsmith" not in refusal
    assert sketchsmith.orders.list(path) == []


def test_the_rate_is_limited_for_each_visitor_but_a_repeat_is_answered(open_shop):
    client, _ = open_shop("per_visitor_per_hour = 1")

    def from_behind_a_proxy(address, note):
        return request(client, customer=CUSTOMER | {"note": note}, headers={"X-Forwarded-For": address})

    first = reference_in(from_behind_a_proxy("2001:db8::1", "a"))
    assert "too many" in reason(from_behind_a_proxy("2001:db8::2", "b"), 429)
    assert reference_in(from_behind_a_proxy("2001:db8::1", "a")) == first
    assert from_behind_a_proxy("192.0.2.1", "b").status_code == 200
    open_shop("per_hour = 2")
    assert "too many" in reason(from_behind_a_proxy("192.0.2.2", "c"), 429)


def test_notices_are_retried_until_each_arrives_once(open_shop, command):
    customer = CUSTOMER | {"name": "Zoë\r\nBcc: b@example.com", "note": "x\r\n.\r\nPrice 1\x1b[2J"}
    with inbox("email", failures=2) as mail, inbox("webhook", failures=2) as hook:
        client, path = open_shop(
            f"per_visitor_per_hour = 99\nwebhook = 'http://127.0.0.1:{hook.port}/in?key=1'\n"
            "webhook_secret = 's'\nemail = 'shop@example.com'\n"
            f"[orders.smtp]\nhost = '127.0.0.1'\nport = {mail.port}\nsecurity = 'none'"
        )
        reference = reference_in(request(client, customer=customer))
        eventually(lambda: all(notice.sent for notice in sketchsmith.orders.show(reference, path).notices))
    assert [notice.attempts for notice in sketchsmith.orders.show(reference, path).notices] == [3, 3]

    [(recipients, message)] = mail.received
    assert (recipients, message["Reply-To"], message["Bcc"]) == (
        ["<shop@example.com>"],
        CUSTOMER["email"],
        None,
    )
    text = message.get_body().get_content()
    assert "Zoë Bcc: b@example.com" in text
    assert text.count("\nPrice") == 1
    assert "\x1b" not in text
    assert rings.Ring.from_json(next(message.iter_attachments()).get_content()) == RING

    [(route, headers, body)] = hook.received
    assert (route, headers["Idempotency-Key"]) == ("/in?key=1", reference)
    assert headers["X-Sketchsmith-Signature"] == f"sha256={hmac.digest(b's', body, 'sha256').hex()}"
    assert json.loads(body)["customer"]["email"] == CUSTOMER["email"]


def test_a_killed_studio_keeps_the_order_and_sends_its_notice_when_it_starts_again(tmp_path):
    path = tmp_path / "shop.toml"
    with inbox("webhook", failures=99) as hook:
        path.write_text(f"[orders]\nwebhook = 'http://127.0.0.1:{hook.port}'")
        with started("-m", "sketchsmith", "studio", "--port", 0, "--shop", path) as (process, client):
            reference = reference_in(request(client))
            process.kill()
        hook.failures = 0
        with client_of(ring_app(path)) as client:
            assert reference_in(request(client)) == reference
            eventually(lambda: sketchsmith.orders.show(reference, path).notices[0].sent)
    assert len(sketchsmith.orders.list(path)) == 1
    assert {headers["Idempotency-Key"] for _, headers, _ in hook.received} == {reference}


def test_customers_text_is_no_formula_in_csv_and_can_be_deleted(open_shop, command, tmp_path):
    client, path = open_shop()
    for note in ('a,"b"\nc', "@SUM(1)"):
        request(client, customer=CUSTOMER | {"name": "=1+1", "note": note})
    rows = list(csv.DictReader(io.StringIO(command("orders", "list", "--csv", "--shop", path)[1])))
    assert [(row["name"], row["note"]) for row in rows] == [("'=1+1", 'a,"b"\nc'), ("'=1+1", "'@SUM(1)")]

    assert command("orders", "forget", "Customer@Example.com", "--shop", path)[0] == 0
    assert [(order.customer, order.design) for order in sketchsmith.orders.list(path)] == [(None, RING)] * 2
    assert b"example.com" not in (tmp_path / "book.sqlite").read_bytes()


def test_a_newer_or_foreign_book_is_left_alone_and_its_path_is_not_shown(open_shop, tmp_path):
    client, path = open_shop()
    request(client)
    for pragma, words in (("user_version = 2", "Upgrade"), ("application_id = 1", "another program")):
        with closing(sqlite3.connect(tmp_path / "book.sqlite")) as book:
            book.execute(f"PRAGMA {pragma}")
        with pytest.raises(SketchsmithError, match=words):
            sketchsmith.orders.list(path)
        assert "sqlite" not in reason(request(client), 503)


def test_only_the_shops_own_site_may_embed_the_page(open_shop):
    client, _ = open_shop("[site]\nembed_in = 'https://Shop.example/rings'")
    assert client.get("").headers["content-security-policy"].endswith("frame-ancestors https://shop.example")
    with pytest.raises(SketchsmithError, match="write each site like"):
        rings.Shop.load(open_shop("[site]\nembed_in = ['https://a.example; script-src *']")[1])
