"""Faster ways to do the same float32 arithmetic on a CPU, for the papers' networks."""
