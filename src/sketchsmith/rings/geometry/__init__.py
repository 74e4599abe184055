"""From control points to a solid."""
