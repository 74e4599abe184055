"""The printed page that goes to the caster. It carries no price."""

import base64
import hashlib
from html import escape
from importlib.resources import files
from string import Template

from sketchsmith.rings.casting.checks import Report
from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.pad import LETTER_HEIGHT, PAD_HEIGHT
from sketchsmith.rings.shop import Shop
from sketchsmith.rings.sizes import size_as_ordered


def job_sheet(
    ring: Ring, shop: Shop, report: Report, picture: bytes, caption: str, note: str, reference: str | None
) -> str:
    finished = {
        name: text for name, text in report.summary().items() if name not in ("Price", "Weight as cast")
    }
    casting = {
        "Files": "ring.stl and ring.3mf, in millimetres. ring.dxf has the centre curves.",
        "Shrinkage allowance": f"{shop.allowances.shrinkage_percent:g}% in the files",
        "Polishing allowance": f"{shop.allowances.polish:g} mm a side in the files",
        "Weight as cast": f"{report.cast_weight:.2f} g, without sprues",
    }
    marking = {}
    if pad := ring.placed_pad():
        marking["Pad"] = f"{pad.length:g} by {PAD_HEIGHT:g} mm, inside the back, for the hallmark"
    if ring.engraving:
        marking["Engraving"] = ring.engraving
        marking["Lettering"] = f"By laser, {LETTER_HEIGHT:g} mm high. It is not in the files."
    page = Template(files(__package__).joinpath("job_sheet.html").read_text(encoding="utf-8"))
    return page.substitute(
        shop=escape(shop.name),
        contact=escape(" · ".join(value for _, value in shop.contact if value)),
        reference=escape(
            reference or hashlib.sha256(ring.with_locks(()).to_json().encode()).hexdigest()[:8].upper()
        ),
        picture=base64.b64encode(picture).decode(),
        caption=caption,
        ordered=escape(size_as_ordered(ring.bore, ring.size_system)),
        measurements=_rows(finished),
        casting=_rows(casting),
        marking=f"<h2>Marking</h2>\n<table>\n{_rows(marking)}\n</table>" if marking else "",
        checks=_rows({f"✓ {finding.name.capitalize()}": finding.detail for finding in report.findings}),
        note=f'<h2>Note</h2>\n<p class="note">{escape(note)}</p>' if note else "",
    )


def _rows(rows: dict[str, str]) -> str:
    return "\n".join(
        f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in rows.items()
    )
