"""What a failed request means, and how long to wait before trying it again."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum

FIRST_WAIT_SECONDS = 0.1


class Cause(Enum):
    """The values are the words of the message."""

    KEY = "refused the key"
    QUOTA = "says that the quota is spent"
    SETTINGS = "refused the request; check the system's settings"
    INPUT = "rejected this text"
    THROTTLED = "limits the rate of requests"
    UNREACHABLE = "cannot be reached"
    TRANSIENT = "failed"


@dataclass(frozen=True)
class Rule:
    """A service's own meaning for a status, where `pattern` is found in the reply."""

    status: int
    pattern: str
    cause: Cause


@dataclass(frozen=True)
class Fault:
    cause: Cause
    detail: str
    retry_after: float | None = None
    """Seconds, where the server named them."""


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
    passing = status in (408, 409, 425) or (status >= 500 and status != 501)
    return Cause.TRANSIENT if passing else Cause.SETTINGS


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


def backoff(fault: Fault, earlier_faults: int, rng: random.Random) -> float:
    """Seconds to wait: doubling, with jitter, and never less than the server asked for."""
    # Rate limits are mostly counted by the minute, which ten waits must outlast.
    longest = 30 if fault.cause is Cause.THROTTLED else 4
    doubled = min(longest, FIRST_WAIT_SECONDS * 2.0 ** min(earlier_faults, 10))
    return max(doubled, fault.retry_after or 0) + rng.uniform(0, doubled / 4)
