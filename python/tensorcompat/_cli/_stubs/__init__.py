"""The parts of `tensorcompat stubs`: types -> overloads -> module."""
