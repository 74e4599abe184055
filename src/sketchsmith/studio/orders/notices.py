"""Telling the jeweller of an order, by email or webhook, until it gets through."""

import hmac
import http.client
import json
import logging
import os
import smtplib
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import format_datetime
from urllib.parse import urlsplit, urlunsplit

from sketchsmith.rings import Shop
from sketchsmith.rings.share_codes import to_share_code
from sketchsmith.studio.orders.book import OrderBook
from sketchsmith.studio.orders.order import Order
from sketchsmith.studio.shop_source import ShopSource

FIRST_RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 900.0

_SECONDS_TO_ANSWER = 20
_SECONDS_BETWEEN_LOOKS = 30.0

_log = logging.getLogger(__name__)


def link_to(order: Order, shop: Shop) -> str:
    """The design's share link, if the shop file gives the studio's address."""
    return shop.site.address and f"{shop.site.address.partition('#')[0]}#ring={to_share_code(order.design)}"


def send_email(order: Order, shop: Shop) -> None:
    smtp, jeweller = shop.orders.smtp, shop.orders.email
    assert smtp
    message = EmailMessage()
    message["Subject"] = f"Ring request {order.reference}"
    message["From"], message["To"] = smtp.sender or jeweller, jeweller
    message["Date"] = format_datetime(order.placed)
    # The same on each try, so that a mailbox shows a notice once even if it was sent twice.
    message["Message-ID"] = f"<{order.reference}@sketchsmith.invalid>"
    # This checked address is all that a customer can put in a header.
    if order.customer and order.customer.email and order.customer.email.isascii():
        message["Reply-To"] = order.customer.email
    steps = f"For the casting files: sketchsmith orders pack {order.reference} --out {order.reference}.zip"
    text = "\n\n".join(filter(None, (order.as_text(), link_to(order, shop), steps)))
    message.set_content(text, cte="quoted-printable")
    design = order.design.to_json().encode()
    message.add_attachment(design, "application", "json", filename=f"{order.reference}.json")

    address, tls = (smtp.host, smtp.chosen_port), ssl.create_default_context()
    with closing(
        smtplib.SMTP_SSL(*address, timeout=_SECONDS_TO_ANSWER, context=tls)
        if smtp.security == "tls"
        else smtplib.SMTP(*address, timeout=_SECONDS_TO_ANSWER)
    ) as server:
        if smtp.security == "starttls":
            server.starttls(context=tls)
        if smtp.user:
            password = smtp.password.get_secret_value() or os.environ.get("SKETCHSMITH_SMTP_PASSWORD", "")
            server.login(smtp.user, password)
        server.send_message(message)
        with suppress(OSError):  # The message is accepted, so a failed goodbye is no reason to send it again.
            server.quit()


def call_webhook(order: Order, shop: Shop) -> None:
    # Chat services show `text` as markup, so it holds nothing that the customer typed.
    payload = {"text": f"Ring request {order.reference}", "link": link_to(order, shop)}
    body = json.dumps(
        payload | order.model_dump(mode="json", exclude={"notices": True, "quote": {"metal"}})
    ).encode()
    headers = {"Content-Type": "application/json", "Idempotency-Key": order.reference}
    if secret := shop.orders.webhook_secret.get_secret_value():
        headers["X-Sketchsmith-Signature"] = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
    address = urlsplit(shop.orders.webhook.get_secret_value())
    # Not urllib, which follows a redirect without the body and calls that a success.
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    with closing(connect(address.netloc, timeout=_SECONDS_TO_ANSWER)) as connection:
        path = urlunsplit(("", "", address.path or "/", address.query, ""))
        connection.request("POST", path, body, headers)
        status = connection.getresponse().status
    if not 200 <= status < 300:
        raise OSError(f"the webhook answered with status {status}")


_SENDERS: dict[str, Callable[[Order, Shop], None]] = {"email": send_email, "webhook": call_webhook}


def channels_of(shop: Shop) -> list[str]:
    return [channel for channel in _SENDERS if getattr(shop.orders, channel)]


class Notifier:
    """Sends what the book says is owed, so a restart loses nothing. A slow channel holds up no other."""

    def __init__(self, shop: ShopSource) -> None:
        self._shop = shop
        self._alarms = {channel: threading.Event() for channel in _SENDERS}
        self._closed = False

    def start(self) -> None:
        for channel in _SENDERS:
            threading.Thread(target=self._keep_sending, args=(channel,), daemon=True).start()

    def wake(self) -> None:
        for alarm in self._alarms.values():
            alarm.set()

    def close(self) -> None:
        self._closed = True
        self.wake()

    def _keep_sending(self, channel: str) -> None:
        is_starting = True
        while not self._closed:
            self._alarms[channel].clear()
            try:
                pause = self._send_due(channel, everything=is_starting)
            except Exception as error:  # The book may be locked or its disk full, and that can pass.
                _log.warning("Notices by %s are held up. %s", channel, error)
                pause = _SECONDS_BETWEEN_LOOKS
            is_starting = False
            self._alarms[channel].wait(pause)

    def _send_due(self, channel: str, everything: bool) -> float:
        """Returns the seconds until more may be due."""
        shop = self._shop()
        book = OrderBook.of(shop, self._shop.folder)
        if channel not in channels_of(shop) or not book.path.exists():
            return _SECONDS_BETWEEN_LOOKS
        for reference, attempts, due in book.unsent(channel):
            if self._closed or (due > time.time() and not everything):
                break
            try:
                _SENDERS[channel](book.order(reference), shop)
            except Exception as error:  # Whatever went wrong, later orders must still get their turn.
                pause = min(FIRST_RETRY_SECONDS * 2 ** min(attempts, 20), LONGEST_RETRY_SECONDS)
                _log.warning("The %s of order %s failed, and will be retried: %s", channel, reference, error)
                book.note_attempt(reference, channel, str(error)[:200], time.time() + pause)
            else:
                book.note_attempt(reference, channel)
        return min([_SECONDS_BETWEEN_LOOKS, *(due - time.time() for *_, due in book.unsent(channel))])
