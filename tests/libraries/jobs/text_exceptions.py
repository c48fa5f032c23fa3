"""What some architectures need beyond the rules of `text_models`, by model type."""

CHANGES = {}  # to the tiny config
INPUTS = {}  # from the usual inputs
