"""The order book: one SQLite file. An order and the notices that it is owed are stored in one transaction."""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, Shop
from sketchsmith.studio.orders.order import Customer, Notice, Order, Quote
from sketchsmith.utils.validation import require_known_version

# The same request again within this time is a double click or a retry, and not a second order.
REPEAT_SECONDS = 24 * 3600

_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SKor")
_TABLES = (
    """CREATE TABLE orders (
        reference TEXT PRIMARY KEY, placed REAL NOT NULL, design TEXT NOT NULL,
        quote TEXT NOT NULL, customer TEXT, fingerprint TEXT)""",
    "CREATE INDEX repeats ON orders (fingerprint)",
    """CREATE TABLE notices (
        reference TEXT NOT NULL REFERENCES orders, channel TEXT NOT NULL, due REAL,
        attempts INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (reference, channel))""",
)
# No vowels, and none of the signs that are mistaken for each other when read aloud or copied.
_REFERENCE_SIGNS = "23456789BCDFGHJKMNPQRTVWXZ"


class BookError(SketchsmithError):
    """The file cannot be used. The message names its path, so it is not for visitors."""


class OrderBook:
    """Each call opens the file anew, so threads and processes can share it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, shop: Shop, folder: Path) -> OrderBook:
        """`folder` holds the shop file."""
        return cls(folder / Path(shop.orders.book).expanduser())

    def create(self) -> None:
        """Make the file if it is not there, and refuse one that cannot take orders."""
        with self._transaction():
            pass

    def earlier(self, design: Ring, customer: Customer) -> Order | None:
        """The order that this request repeats, if any."""
        with self._transaction() as book:
            return _repeated(book, _fingerprint(design, customer))

    def add(self, design: Ring, quote: Quote, customer: Customer, channels: Iterable[str]) -> Order:
        """The order is on the disk when this returns. A repeat gives the earlier order."""
        fingerprint, now = _fingerprint(design, customer), time.time()
        with self._transaction() as book:
            if earlier := _repeated(book, fingerprint):
                return earlier
            while _select(book, "reference = ?", reference := _new_reference()):
                pass
            texts = (design.model_dump_json(), quote.model_dump_json())
            book.execute(
                "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?)",
                (reference, now, *texts, customer.model_dump_json(), fingerprint),
            )
            book.executemany(
                "INSERT INTO notices (reference, channel, due) VALUES (?, ?, ?)",
                [(reference, channel, now) for channel in channels],
            )
            return _select(book, "reference = ?", reference)[0]

    def orders(self) -> list[Order]:
        """Oldest first."""
        if not self.path.exists():
            return []
        with self._transaction() as book:
            return _select(book, "TRUE")

    def order(self, reference: str) -> Order:
        """Case, spaces and the hyphen do not matter."""
        signs = "".join(filter(str.isalnum, reference.upper()))
        if self.path.exists():
            with self._transaction() as book:
                for order in _select(book, "reference = ?", f"{signs[:4]}-{signs[4:]}"):
                    return order
        raise SketchsmithError(f"There is no order {reference!r:.40}. 'sketchsmith orders list' shows them.")

    def forget(self, reference: str) -> None:
        with self._transaction() as book:
            book.execute(
                "UPDATE orders SET customer = NULL, fingerprint = NULL WHERE reference = ?", (reference,)
            )

    def unsent(self, channel: str) -> list[tuple[str, int, float]]:
        """The reference, the attempts so far and the time of the next, soonest first."""
        with self._transaction() as book:
            query = "SELECT reference, attempts, due FROM notices WHERE channel = ? AND due ORDER BY due"
            return [tuple(row) for row in book.execute(query, (channel,))]

    def note_attempt(self, reference: str, channel: str, error: str = "", due: float | None = None) -> None:
        """A notice that is not `due` again has been sent."""
        with self._transaction() as book:
            book.execute(
                "UPDATE notices SET attempts = attempts + 1, error = ?, due = ? "
                "WHERE reference = ? AND channel = ?",
                (error, due, reference, channel),
            )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)  # It holds customers' details.
            with closing(sqlite3.connect(self.path, timeout=10, isolation_level=None)) as book, book:
                book.row_factory = sqlite3.Row
                book.execute("PRAGMA synchronous = EXTRA")
                book.execute("PRAGMA secure_delete = ON")  # Or deleted details would stay in free pages.
                book.execute("BEGIN IMMEDIATE")
                self._require_format(book)
                yield book
        except (sqlite3.Error, OSError) as error:
            raise BookError(f"Cannot use the order book {self.path}: {error}.") from error

    def _require_format(self, book: sqlite3.Connection) -> None:
        if not book.execute("SELECT 1 FROM sqlite_master").fetchone():
            stamps = (f"PRAGMA application_id = {_APPLICATION_ID}", f"PRAGMA user_version = {_VERSION}")
            for statement in _TABLES + stamps:
                book.execute(statement)
        if book.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise BookError(f"{self.path} is another program's database. Choose another `book` in [orders].")
        try:
            require_known_version(book.execute("PRAGMA user_version").fetchone()[0], _VERSION, str(self.path))
        except SketchsmithError as error:
            raise BookError(str(error)) from None


def _new_reference() -> str:
    return "-".join("".join(secrets.choice(_REFERENCE_SIGNS) for _ in range(4)) for _ in range(2))


def _fingerprint(design: Ring, customer: Customer) -> str:
    text = design.with_locks(()).model_dump_json() + customer.model_dump_json()
    return hashlib.sha256(text.encode()).hexdigest()


def _repeated(book: sqlite3.Connection, fingerprint: str) -> Order | None:
    found = _select(book, "fingerprint = ? AND placed > ?", fingerprint, time.time() - REPEAT_SECONDS)
    return found[-1] if found else None


def _select(book: sqlite3.Connection, condition: str, *values: object) -> list[Order]:
    notices = "SELECT channel, attempts, due IS NULL AS sent, error FROM notices WHERE reference = ?"
    return [
        Order(
            reference=row["reference"],
            placed=datetime.fromtimestamp(int(row["placed"]), UTC),
            design=Ring.from_json(row["design"], f"The design of order {row['reference']}"),
            quote=Quote.model_validate_json(row["quote"]),
            customer=row["customer"] and Customer.model_validate_json(row["customer"]),
            notices=[Notice(**notice) for notice in book.execute(notices, (row["reference"],))],
        )
        for row in book.execute(f"SELECT * FROM orders WHERE {condition} ORDER BY rowid", values).fetchall()
    ]
