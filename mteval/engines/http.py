"""The HTTP client of every service: JSON requests in parallel, with timeouts and retries."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event, Lock
from typing import TypeVar

import httpx
import msgspec

from mteval.engines.retries import (
    Cause,
    Fault,
    Health,
    Policy,
    Rule,
    backoff_seconds,
    cause_of,
    pause_seconds,
    retry_after,
)
from mteval.engines.secrets import read_key, redact
from mteval.engines.threads import map_unordered
from mteval.engines.urls import is_loopback, show_url
from mteval.errors import RunError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_REPLY_BYTES = 20_000_000
MAX_RETRY_AFTER_SECONDS = 120
LOADING_SECONDS = 600
_CONNECT_SECONDS = 5.0
_SHOWN_REPLY_CHARACTERS = 400


@dataclass(frozen=True)
class Lost:
    """A request that was given up, while others may still succeed."""

    reason: str
    divide: bool
    """Whether the server rejected its content, so that sending it in halves may help."""


@dataclass(eq=False)
class Effort:
    """The attempts and the time that one request took."""

    attempts: int = 0
    seconds: float = 0
    """The sum over its attempts, without the waits between them."""

    @property
    def counts(self) -> Counter[str]:
        return Counter(requests=1, retries=self.attempts - 1)


@dataclass
class _Pause:
    """A time in which a service takes no requests, because of a rate limit or a model that is loading."""

    since: float
    until: float = 0
    refusals: int = 0
    """How many requests have been sent to see whether it is over, and were refused."""


class Client:
    """The requests of one job to one address. Call `map` once, with a `work` that calls `post`."""

    def __init__(
        self,
        url: str,
        key_env: str | None,
        headers: Callable[[str], Mapping[str, str]],
        rules: Sequence[Rule],
        policy: Policy,
    ) -> None:
        """`headers` is given the key that the variable `key_env` holds, or an empty one."""
        self.key = read_key(key_env) if key_env else ""
        self._shown_url, self._key_env, self._rules, self._policy = show_url(url), key_env, rules, policy
        self._health = Health(policy.concurrency, policy.patience)
        self._stop = Event()
        self._pause: _Pause | None = None
        self._asking, self._pausing = Lock(), Lock()
        try:
            self._url = httpx.URL(url)
            self._http = httpx.Client(
                headers=httpx.Headers({"Content-Type": "application/json", **headers(self.key)}),
                timeout=httpx.Timeout(policy.timeout, connect=min(policy.timeout, _CONNECT_SECONDS)),
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
                follow_redirects=False,
                verify=httpx.create_ssl_context(),
                # A proxy could not reach this machine's own servers.
                trust_env=not is_loopback(url),
            )
        except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
            raise self._error(
                f"cannot be called: {error}. Check the address, and the variables for proxies and SSL."
            ) from None

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[list[Result], None, None]:
        with self._http:
            yield from map_unordered(work, items, self._policy.concurrency, self._stop)

    def post(
        self, body: object, parse: Callable[[bytes], Result], divisible: bool = False
    ) -> tuple[Result | Lost, Effort]:
        """Send `body` until it is answered or given up. Returns the parsed reply, and what it took.

        `parse` raises `ValueError` for a malformed reply, which is asked for again. A request is `divisible`
        if it holds several texts: its rejection is then no sign that the service is down.
        Raises `RunError` when no other request could do better: a bad key, a spent quota, a dead server.
        """
        content, effort = msgspec.json.encode(body), Effort()

        def attempt() -> Result | Fault:
            started = time.perf_counter()
            outcome = self._attempt(content, parse)
            effort.attempts += 1
            effort.seconds += time.perf_counter() - started
            return outcome

        failures = retried = 0
        while isinstance(outcome := self._in_turn(attempt), Fault):
            self._stop_if_hopeless(outcome, effort)
            # An outage is no fault of this request, so it spends none of its retries.
            retried += outcome.cause is not Cause.UNREACHABLE
            if outcome.cause is Cause.INPUT or retried > self._policy.retries:
                return self._give_up(outcome, effort.attempts, divisible), effort
            self._sleep(backoff_seconds(outcome, failures))
            failures += 1
        self._health.succeeded()
        return outcome, effort

    def _in_turn(self, attempt: Callable[[], Result | Fault]) -> Result | Fault:
        """Call `attempt`, waiting out any pause, until its outcome is not a call for one.

        During a pause, only one request at a time asks whether it is over, since a server may ban
        a client for the number of requests that it has had to refuse.
        """
        while True:
            with self._asking:
                if pause := self._pause:
                    while (left := pause.until - time.monotonic()) > 0:
                        self._sleep(left)
                    if not self._paused_by(outcome := attempt(), asked=True):
                        self._pause = None
                        return outcome
                    continue
            if not self._paused_by(outcome := attempt(), asked=False):
                return outcome

    def _paused_by(self, outcome: object, *, asked: bool) -> bool:
        """Begin or lengthen the pause, if `outcome` calls for one."""
        if not (isinstance(outcome, Fault) and outcome.cause in (Cause.THROTTLED, Cause.LOADING)):
            return False
        now, loading = time.monotonic(), outcome.cause is Cause.LOADING
        patience = max(LOADING_SECONDS, self._policy.patience)
        with self._pausing:
            if loading and not self._pause:
                message = "%s is loading its model. Waiting for up to %g s."
                logging.getLogger("mteval").warning(message, self._shown_url, patience)
            pause = self._pause or _Pause(now)
            pause.refusals += asked
            pause.until = max(pause.until, now + pause_seconds(outcome, pause.refusals))
            self._pause = pause
        self._stop_if_hopeless(outcome, pause)
        lasted = now - pause.since
        if loading and lasted > patience:
            raise self._error(f"is still loading its model after {lasted:,.0f} s: {outcome.detail}")
        if not loading and pause.refusals >= max(self._policy.retries, 1):
            raise self._error(f"still limits the rate of requests after {lasted:,.0f} s: {outcome.detail}")
        return True

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise self._error("had not answered when the job was stopped.")

    def _attempt(self, content: bytes, parse: Callable[[bytes], Result]) -> Result | Fault:
        try:
            response, reply = self._exchange(content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            return Fault(Cause.UNREACHABLE, self._quote(str(error)))
        except httpx.TimeoutException:
            return Fault(Cause.TRANSIENT, f"timed out after {self._policy.timeout:g} s")
        except (httpx.InvalidURL, httpx.LocalProtocolError) as error:
            return Fault(Cause.SETTINGS, self._quote(str(error)))
        except httpx.HTTPError as error:
            return Fault(Cause.TRANSIENT, self._quote(f"{type(error).__name__}: {error}"))
        if not response.is_success:
            return self._status_fault(response, reply.decode(errors="replace"))
        try:
            return parse(reply)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            detail = f"malformed reply ({error}): {reply.decode(errors='replace')}"
            return Fault(Cause.TRANSIENT, self._quote(detail))

    def _exchange(self, content: bytes) -> tuple[httpx.Response, bytes]:
        # httpx times each read, so by itself it would wait for ever on a reply that trickles.
        deadline, reply = time.monotonic() + self._policy.timeout, bytearray()
        with self._http.stream("POST", self._url, content=content) as response:
            for chunk in response.iter_bytes():
                reply += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                if len(reply) > MAX_REPLY_BYTES:
                    raise httpx.ReadError(f"the reply is over {MAX_REPLY_BYTES // 1_000_000} MB")
        return response, bytes(reply)

    def _status_fault(self, response: httpx.Response, reply: str) -> Fault:
        status = response.status_code
        if response.has_redirect_location:
            place = show_url(response.headers["location"])
            reply = f"a redirect to {place}, which is not followed. If you trust it, set that address."
        cause = cause_of(status, reply, self._rules)
        wait = retry_after(response.headers, datetime.now(UTC))
        if status == 503 and wait and cause is Cause.TRANSIENT:
            cause = Cause.THROTTLED
        return Fault(cause, self._quote(f"HTTP {status} {reply}"), wait)

    def _stop_if_hopeless(self, fault: Fault, request: object) -> None:
        said = f"{fault.cause.value}: {fault.detail}"
        if fault.cause is Cause.KEY:
            variable = self._key_env
            remedy = f"Check the key in {variable}." if variable else "None was sent: set `key_env`."
            raise self._error(f"{said}\n{remedy}")
        if fault.cause in (Cause.QUOTA, Cause.SETTINGS):
            raise self._error(said)
        if (fault.retry_after or 0) > MAX_RETRY_AFTER_SECONDS:
            raise self._error(
                f"asks for a wait of {fault.retry_after:,.0f} s, over the limit of "
                f"{MAX_RETRY_AFTER_SECONDS} s: {fault.detail}"
            )
        outage = fault.cause in (Cause.UNREACHABLE, Cause.TRANSIENT)
        if outage and self._health.down_after_fault(request, fault.cause, time.monotonic()):
            raise self._error(f"{said}\nNo request is getting through. Check the address and the server.")

    def _give_up(self, fault: Fault, attempts: int, divisible: bool) -> Lost:
        rejected = fault.cause is Cause.INPUT
        what = fault.cause.value if rejected else f"failed on attempt {attempts} of {attempts}"
        divide = rejected and divisible
        if not divide and self._health.down_after_loss():
            raise self._error(f"is failing every request, most recently with: {fault.detail}")
        return Lost(f"the service {what}: {fault.detail}", divide)

    def _quote(self, text: str) -> str:
        """The start of a reply, on one line. It is redacted first, since a cut could leave half a key."""
        start = " ".join(redact(text, [self.key]).split())[:_SHOWN_REPLY_CHARACTERS]
        return "".join(filter(str.isprintable, start))

    def _error(self, predicate: str) -> RunError:
        return RunError(f"{self._shown_url} {predicate}")
