"""The error for what Paddle cannot do."""


def unsupported(api: str, argument: str, reason: str) -> NotImplementedError:
    """The error to raise. The coverage page lists every call of this, so write `reason` out."""
    return NotImplementedError(f"{api} is not supported on Paddle with {argument}: {reason}")
