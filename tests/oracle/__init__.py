"""Real PyTorch as the judge of tensorcompat.paddle."""
