"""The tables of the shop file that say how the studio meets customers."""

from sketchsmith.utils.validation import Schema


class Orders(Schema):
    """The `[orders]` table."""


class Site(Schema):
    """The `[site]` table."""
