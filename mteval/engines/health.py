"""Telling a service that is down from one that only drops some requests."""

from threading import Lock

from mteval.engines.faults import Cause

# With one request in five failing at random, eight in a row come once in 400,000 requests.
_FAULTS_IN_A_ROW = 8
_LOST_IN_A_ROW = 50
# A server that has never answered is more likely absent than restarting.
FIRST_CONTACT_SECONDS = 2.0


class Health:
    """The faults of all requests since the last success of any. Shared among threads."""

    def __init__(self, concurrency: int, patience: float) -> None:
        self.successes = 0
        self._witnesses_needed = max(3, concurrency)
        self._patience = patience
        self._lock = Lock()
        self._faults: list[tuple[float, object]] = []
        self._lost = 0

    def succeeded(self) -> None:
        with self._lock:
            self.successes += 1
            self._faults, self._lost = [], 0

    def down_after_fault(self, request: object, cause: Cause, now: float) -> bool:
        """Several requests must agree, since one text alone may crash a server that is otherwise well."""
        with self._lock:
            self._faults.append((now, request))
            lasted = now - self._faults[0][0]
            if cause is Cause.UNREACHABLE:
                return lasted >= (self._patience if self.successes else FIRST_CONTACT_SECONDS)
            witnesses = {witness for _, witness in self._faults}
            widespread = len(self._faults) >= _FAULTS_IN_A_ROW and len(witnesses) >= self._witnesses_needed
            return widespread and lasted >= self._patience

    def down_after_loss(self) -> bool:
        """Count a request that was given up."""
        with self._lock:
            self._lost += 1
            return self._lost >= _LOST_IN_A_ROW
