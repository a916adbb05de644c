"""Numba kernels for the loops that torch runs badly on a CPU."""
