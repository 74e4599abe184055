"""Faster ways to do the same arithmetic in torch: layers for the CPU, and CUDA graphs."""
