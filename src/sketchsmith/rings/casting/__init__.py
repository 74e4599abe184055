"""Checking a ring, and the files that go to the caster."""
