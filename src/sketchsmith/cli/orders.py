"""The `sketchsmith orders` commands."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

import sketchsmith
from sketchsmith.cli.parameters import Force
from sketchsmith.errors import SketchsmithError
from sketchsmith.utils.outputs import write_output

app = App(name="orders", help="Read the orders that customers placed in the studio.")

ShopFile = Annotated[
    Path, Parameter(env_var="SKETCHSMITH_SHOP", help="The shop file, which says where the order book is.")
]
Json = Annotated[bool, Parameter(help="Print JSON.")]


@app.command(name="list", sort_key=0)
def list_orders(*, shop: ShopFile, json: Json = False, csv: bool = False) -> None:
    """List every order, oldest first.

    Args:
        csv: Print CSV, for a spreadsheet.
    """
    if json and csv:
        raise SketchsmithError("Choose --json or --csv, not both.")
    orders = sketchsmith.orders.list(shop)
    if json:
        print(dumps([order.model_dump(mode="json") for order in orders], indent=2))
    elif csv:
        print(sketchsmith.orders.as_csv(orders), end="")
    elif not orders:
        print("There are no orders yet.")
    else:
        columns = ("Reference", "Placed", "Metal", "Price", "Name")
        rows: list[tuple[str, ...]] = [(*columns, "")]
        for order in orders:
            unsent = [f"{notice.channel} not sent yet" for notice in order.notices if not notice.sent]
            rows.append((*(order.summary().get(column, "") for column in columns), ", ".join(unsent)))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


@app.command(sort_key=1)
def show(reference: str, /, *, shop: ShopFile, json: Json = False) -> None:
    """Print one order: its quote, its customer, and whether its notices went out."""
    order = sketchsmith.orders.show(reference, shop)
    if json:
        print(dumps(order.model_dump(mode="json"), indent=2))
    else:
        print(order.as_text({f"Notice by {notice.channel}": str(notice) for notice in order.notices}))


@app.command(sort_key=2)
def pack(reference: str, /, *, out: Path, shop: ShopFile, force: Force = False) -> None:
    """Write an order's ZIP of STL, 3MF, design, picture and job sheet."""
    if out.suffix.lower() != ".zip":
        raise SketchsmithError(f"--out must end in .zip, and {out} does not.")
    subject = sketchsmith.orders.show(reference, shop).reference
    print(
        f"Wrote {write_output(out, sketchsmith.orders.pack(reference, shop), force=force, subject=subject)}"
    )


@app.command(sort_key=3)
def forget(who: str, /, *, shop: ShopFile) -> None:
    """Delete a customer's name, contact details and note for good. The design and quote stay.

    Args:
        who: An order's reference, or an email address for all of its orders.
    """
    references = sketchsmith.orders.forget(who, shop)
    if not references:
        raise SketchsmithError(f"No order has the email address {who}.")
    print(f"Deleted the customer's details from {', '.join(references)}.")
