"""Numba kernels and their thin drivers: arrays in, arrays out; no labels, frames or files."""
