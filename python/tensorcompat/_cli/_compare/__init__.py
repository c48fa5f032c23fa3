"""The two runs of `tensorcompat compare`."""
