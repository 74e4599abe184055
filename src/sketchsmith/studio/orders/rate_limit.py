"""How many orders an hour one visitor may place, and all of them together."""

import ipaddress
import math
import time

from fastapi import HTTPException

from sketchsmith.rings.storefront import Orders

_HOUR = 3600


class RateLimit:
    """For one thread at a time. Addresses are kept in memory only."""

    def __init__(self) -> None:
        self._placed: list[tuple[float, str]] = []

    def require_room(self, address: str, settings: Orders) -> None:
        now, visitor = time.monotonic(), _visitor_at(address)
        self._placed = [(when, who) for when, who in self._placed if when > now - _HOUR]
        own = [(when, who) for when, who in self._placed if who == visitor]
        for placed, most in ((own, settings.per_visitor_per_hour), (self._placed, settings.per_hour)):
            if len(placed) >= most:
                seconds = math.ceil(placed[-most][0] + _HOUR - now)
                raise HTTPException(
                    429,
                    f"There have been too many requests. Try again in {math.ceil(seconds / 60)} min, "
                    "or contact the shop.",
                    {"Retry-After": str(seconds)},
                )

    def count(self, address: str) -> None:
        self._placed.append((time.monotonic(), _visitor_at(address)))


def _visitor_at(address: str) -> str:
    """One IPv6 subscriber has a whole /64 network."""
    try:
        host = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(host.ipv4_mapped or ipaddress.ip_network((host, 64), strict=False))
