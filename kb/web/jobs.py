"""Work that outlasts the request that started it."""

import threading
from collections.abc import Callable

from kb import BugkbError, Progress


class BackgroundJob:
    """Runs one piece of work at a time, and tells how far it is. It ends with the server."""

    def __init__(self) -> None:
        self.done = 0
        self.total: int | None = None
        self.error: str | None = None
        self.is_running = False

    def start(self, work: Callable[[Progress], object]) -> None:
        """Call it on the event loop. Whoever starts it while it runs shares that run."""
        if self.is_running:
            return
        self.done = 0
        self.total = None
        self.error = None
        self.is_running = True
        threading.Thread(target=self._run, args=(work,), name="bugkb-job", daemon=True).start()

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            work(self._note)
        except BugkbError as error:
            self.error = str(error)
        except Exception:
            self.error = "an internal error, which the server has logged"
            raise
        finally:
            self.is_running = False

    def _note(self, done: int, total: int | None) -> None:
        self.done = done
        self.total = total
