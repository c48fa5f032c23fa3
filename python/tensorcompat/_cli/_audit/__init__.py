"""The parts of `tensorcompat audit`: samples -> reference and subject -> findings."""
