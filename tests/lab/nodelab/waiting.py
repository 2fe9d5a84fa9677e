"""Polls for a condition."""

import time
from collections.abc import Callable
from typing import TypeVar

from .errors import LabError, ProcessDied

T = TypeVar("T")


def wait_for(description: str, predicate: Callable[[], T | None], timeout: float = 120) -> T:
    """Returns the predicate's first true value.

    A LabError from the predicate means "not yet", since what it looks at may not exist so far. The last one is part
    of the timeout's message.
    """
    deadline = time.monotonic() + timeout
    pause = 0.1
    while True:
        began = time.monotonic()
        try:
            if value := predicate():
                return value
            last = f"last result: {value!r}"
        except ProcessDied:
            raise
        except LabError as error:
            last = f"last error: {error}"
        if time.monotonic() >= deadline:
            raise LabError(f"waited {timeout:g} s for {description}; {last}")
        # A slow poll has kept an emulated node from the very work that is waited for.
        time.sleep(max(pause, min(3 * (time.monotonic() - began), 3.0)))
        # Each poll starts a program, on the same cores that emulate the nodes.
        pause = min(pause * 1.5, 1.0)
