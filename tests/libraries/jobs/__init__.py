"""Plain PyTorch code, which `libraries.sides` runs in other processes. Tests never import it."""
