"""Data sets as people have them: finding, pairing and checking. None of it needs torch."""

from sketchsmith.data.check import check_data

__all__ = ["check_data"]
