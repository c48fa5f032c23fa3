"""What surrounds the arithmetic: checkpoints, backends and mixed precision."""
