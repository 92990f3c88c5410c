"""What a failed request means: whether to try it again, how long to wait, and whether the service is down."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum
from threading import Lock

# With one request in five failing at random, eight in a row come once in 400,000 requests.
_FAULTS_IN_A_ROW = 8
_LOST_IN_A_ROW = 50
# A server that has never answered is more likely absent than restarting.
FIRST_CONTACT_SECONDS = 2.0
FIRST_WAIT_SECONDS = 0.1


@dataclass(frozen=True)
class Policy:
    """How many requests a service is sent at once, and how long each is tried."""

    concurrency: int = 8
    timeout: float = 120
    """Seconds for one attempt."""
    retries: int = 10
    patience: float = 10
    """Seconds for which every request may fail before the service counts as down."""


class Cause(Enum):
    """Why a request failed. The values are the words of the message."""

    KEY = "refused the key"
    QUOTA = "says that the quota is spent"
    SETTINGS = "refused the request; check the system's settings"
    INPUT = "rejected this text"
    THROTTLED = "limits the rate of requests"
    LOADING = "is loading its model"
    UNREACHABLE = "cannot be reached"
    TRANSIENT = "failed"


@dataclass(frozen=True)
class Rule:
    """What one service means by an HTTP `status` whose reply contains the regular expression `pattern`."""

    status: int
    pattern: str
    cause: Cause


@dataclass(frozen=True)
class Fault:
    """One failed attempt."""

    cause: Cause
    detail: str
    retry_after: float | None = None
    """The seconds that the server asked us to wait, if it did."""


def cause_of(status: int, reply: str, rules: Sequence[Rule]) -> Cause:
    for rule in rules:
        if rule.status == status and re.search(rule.pattern, reply, re.IGNORECASE):
            return rule.cause
    match status:
        case 401 | 403:
            return Cause.KEY
        case 402:
            return Cause.QUOTA
        case 400 | 413 | 422:
            return Cause.INPUT
        case 429 | 529:
            return Cause.THROTTLED
        case 503 if re.search("loading model|currently loading", reply, re.IGNORECASE):
            return Cause.LOADING
    temporary = status in (408, 409, 425) or (status >= 500 and status != 501)
    return Cause.TRANSIENT if temporary else Cause.SETTINGS


def retry_after(headers: Mapping[str, str], now: datetime) -> float | None:
    """Seconds from `retry-after-ms`, or from `retry-after` as a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    try:
        date = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return max(0.0, (date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds())


def backoff_seconds(fault: Fault, earlier_failures: int) -> float:
    """The wait before a request is tried again. It doubles up to 4 s, unless the server asks for more."""
    doubled = min(FIRST_WAIT_SECONDS * 2.0 ** min(earlier_failures, 20), 4)
    # The jitter keeps requests that failed together from coming back together.
    return max(doubled, fault.retry_after or 0) + random.uniform(0, doubled / 4)


def pause_seconds(fault: Fault, refusals: int) -> float:
    """How long all requests wait. It quadruples, so that few refusals outlast a limit set by the minute."""
    longest = 2 if fault.cause is Cause.LOADING else 30
    return max(min(FIRST_WAIT_SECONDS * 4.0 ** min(refusals, 9), longest), fault.retry_after or 0)


class Health:
    """Tells whether a service is down, from the faults since its last success. Shared among threads."""

    def __init__(self, concurrency: int, patience: float) -> None:
        self._answered = False
        self._witnesses_needed = max(3, concurrency)
        self._patience = patience
        self._lock = Lock()
        self._faults: list[tuple[float, object]] = []
        self._lost = 0

    def succeeded(self) -> None:
        with self._lock:
            self._answered = True
            self._faults, self._lost = [], 0

    def down_after_fault(self, request: object, cause: Cause, now: float) -> bool:
        """Count a fault. Several requests must agree, since one text alone may crash a sound server."""
        with self._lock:
            self._faults.append((now, request))
            lasted = now - self._faults[0][0]
            if cause is Cause.UNREACHABLE:
                return lasted >= (self._patience if self._answered else FIRST_CONTACT_SECONDS)
            witnesses = {witness for _, witness in self._faults}
            widespread = len(self._faults) >= _FAULTS_IN_A_ROW and len(witnesses) >= self._witnesses_needed
            return widespread and lasted >= self._patience

    def down_after_loss(self) -> bool:
        """Count a request that was given up."""
        with self._lock:
            self._lost += 1
            return self._lost >= _LOST_IN_A_ROW
