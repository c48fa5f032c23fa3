"""Dtypes, errors, the registry of covered names, and Paddle's classes under our names."""
