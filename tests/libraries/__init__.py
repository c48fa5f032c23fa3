"""Real PyTorch libraries, run unchanged on real torch and under `tensorcompat run`."""
