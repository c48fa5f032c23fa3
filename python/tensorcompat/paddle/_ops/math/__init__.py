"""Arithmetic: pointwise operations, reductions, sorting and statistics."""
