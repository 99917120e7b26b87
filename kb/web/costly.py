"""A result that can take seconds to make, and that a page should wait for only once."""

import asyncio
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from kb.web.site import in_thread

T = TypeVar("T")

PATIENCE_SECONDS = 0.4
"""Of processor time. If the last result took longer, it is given again while the next is made."""


class Costly(Generic[T]):
    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._made: tuple[object, T, float] | None = None
        self._making: asyncio.Future[tuple[object, T, float]] | None = None

    async def at(self, state: object) -> tuple[T, bool]:
        """The result, and whether it is that of this state of the file."""
        made = self._made
        if made is None or made[0] != state:
            self._making = self._making or asyncio.ensure_future(self._renew(state))
            if made is None or made[2] < PATIENCE_SECONDS:
                made = await asyncio.shield(self._making)
        return made[1], made[0] == state

    async def _renew(self, state: object) -> tuple[object, T, float]:
        def timed() -> tuple[object, T, float]:
            start = time.thread_time()
            return state, self._make(), time.thread_time() - start

        made = None
        try:
            return (made := await in_thread(timed, slow=True))
        finally:
            self._made, self._making = made, None  # After an error, the next visitor waits and is told.
