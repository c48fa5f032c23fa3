"""Seeded weights agree only up to rounding, which some models amplify."""

import torch


def shared(model, path):
    """The first side to come writes its weights to the path, and the other reads them."""
    if path and path.exists():
        model.load_state_dict(torch.load(path))
    elif path:
        torch.save(model.state_dict(), path)
    return model
