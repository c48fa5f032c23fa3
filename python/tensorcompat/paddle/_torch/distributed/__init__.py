"""`torch.distributed`, on Paddle's store and collectives."""
