"""`torch.nn.parallel`."""
