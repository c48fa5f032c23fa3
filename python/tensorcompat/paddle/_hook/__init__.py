"""Which code is ported: imports, launching, and the patches on Paddle's classes."""
