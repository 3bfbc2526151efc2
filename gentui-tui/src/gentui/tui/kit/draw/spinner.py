"""The mark that turns while a run is going on."""

SPINNER_SECONDS = 0.25

_FRAMES = "◐◓◑◒"


def spinner_at(elapsed: float) -> str:
    """Return the frame to show after `elapsed` seconds."""
    return _FRAMES[int(elapsed / SPINNER_SECONDS) % len(_FRAMES)]
