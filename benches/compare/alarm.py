"""A job's time limit. The signal is left unhandled, so it ends the process even in native code."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

SETUP_LIMIT = 120
"""The seconds allowed for what a job needs first, and is not judged on."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Suspends any limit that is already running."""
    remaining, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, remaining)
