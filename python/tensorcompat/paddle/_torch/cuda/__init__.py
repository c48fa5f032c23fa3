"""Paddle's accelerator, whichever it is, as `torch.cuda` and `torch.accelerator`."""
