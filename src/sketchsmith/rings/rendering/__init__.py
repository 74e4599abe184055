"""Pictures of a ring: sketched, neural and path-traced."""
