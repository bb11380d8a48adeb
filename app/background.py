"""A thread that repeats one chore, sooner when woken, and outlives the chore's failures."""

import threading
from collections.abc import Callable

from wordprior.app.logs import log_error

AFTER_FAILURE_SECONDS = 1.0


class Loop:
    def __init__(self, name: str, chore: Callable[[], float]) -> None:
        """`chore` returns the seconds until it should run again."""
        self._chore = chore
        self._woken, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.start, self.wake = self._thread.start, self._woken.set

    def stop(self) -> None:
        self._stopped = True
        self.wake()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout=10)

    def _run(self) -> None:
        while not self._stopped:
            self._woken.clear()
            try:
                pause = self._chore()
            except Exception as error:
                log_error(f"{self._thread.name} failed", error)
                pause = AFTER_FAILURE_SECONDS
            if not self._stopped:
                self._woken.wait(pause)
