"""The only code that calls Paddle's kernels, names a place or reads a value to the host."""
