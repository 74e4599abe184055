"""`sketchsmith ring check`."""

from json import dumps
from typing import Annotated

from cyclopts import Parameter

from sketchsmith import rings
from sketchsmith.cli.parameters import ShopFile
from sketchsmith.cli.ring.sources import load_design


def check(
    design: str, /, *, json: Annotated[bool, Parameter(negative=())] = False, shop: ShopFile = None
) -> int:
    """Measure, weigh and price the solid. The exit status is 1 if it cannot be cast.

    Parameters
    ----------
    json
        Print one JSON object.
    """
    report = rings.check(load_design(design), rings.Shop.load(shop))
    if json:
        print(dumps(report.model_dump(mode="json"), indent=2))
    else:
        for name, value in report.summary().items():
            print(f"{name:<16}{value}")
        print()
        for finding in report.findings:
            print(f"{'ok' if finding.passed else 'FAIL':<5}{finding.name:<11}{finding.detail}")
        print(f"\nThis ring {'can' if report.castable else 'cannot'} be cast.")
    return 0 if report.castable else 1
