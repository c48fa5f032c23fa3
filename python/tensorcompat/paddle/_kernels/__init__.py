"""The only code that calls Paddle's kernels, names a place or reads a value to the host."""

# The basic kernels need each other, as a gradient is written in kernels. Importing one of them here
# fixes the order in which they load, whichever module is asked for first.
from . import views as views
