"""Tensors themselves: their attributes, dtypes and devices, and the ways to make one."""
