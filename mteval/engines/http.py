"""The HTTP client of every service: JSON requests in parallel, with timeouts and retries."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import TypeVar

import httpx
import msgspec
import tenacity

from mteval.engines.retries import PAUSING, Cause, Fault, Health, Policy, Rule, cause_of, retry_after
from mteval.engines.secrets import redact
from mteval.engines.urls import is_loopback, show_url
from mteval.errors import RunError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_REPLY_BYTES = 20_000_000
MAX_RETRY_AFTER_SECONDS = 120
FIRST_WAIT_SECONDS = 0.1
LOADING_SECONDS = 600
_CONNECT_SECONDS = 5.0
_GRACE_SECONDS = 2.0
_SHOWN_REPLY_CHARACTERS = 400


@dataclass(frozen=True)
class Endpoint:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    key: str = field(default="", repr=False)
    """The secret inside `headers` or the bodies, to be removed from whatever comes back."""
    key_env: str | None = None
    rules: Sequence[Rule] = ()


@dataclass(frozen=True)
class Lost:
    """A request that was given up, while others may still succeed."""

    reason: str
    divide: bool
    """Whether the server objected to the content, and less of it could be sent."""


@dataclass
class Effort:
    """What one request took."""

    attempts: int = 0
    seconds: float = 0
    """On the wire, in all its attempts, without the waits between them."""

    @property
    def counts(self) -> Counter[str]:
        return Counter(requests=1, retries=self.attempts - 1)


@dataclass
class _Pause:
    """A time in which a service takes no requests."""

    since: float
    until: float = 0
    refusals: int = 0
    """Of the single requests that have asked whether it is over."""


class Client:
    """The requests of one job to one endpoint. Call `map` once, with a `work` that calls `post`."""

    def __init__(self, endpoint: Endpoint, policy: Policy) -> None:
        self._endpoint, self._policy = endpoint, policy
        self._health = Health(policy.concurrency, policy.patience)
        self._stop = Event()
        self._pause: _Pause | None = None
        self._asking, self._pausing = Lock(), Lock()
        try:
            self._url = httpx.URL(endpoint.url)
            self._http = httpx.Client(
                headers=httpx.Headers({"Content-Type": "application/json", **endpoint.headers}),
                timeout=httpx.Timeout(policy.timeout, connect=min(policy.timeout, _CONNECT_SECONDS)),
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
                follow_redirects=False,
                verify=httpx.create_ssl_context(),
                # A proxy could not reach this machine's own servers.
                trust_env=not is_loopback(endpoint.url),
            )
        except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
            raise self._error(
                f"cannot be called; check it, and the proxy and SSL variables: {error}"
            ) from None

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[list[Result], None, None]:
        with self._http:
            yield from map_unordered(work, items, self._policy.concurrency, self._stop)

    def post(
        self, body: object, parse: Callable[[bytes], Result], divisible: bool = False
    ) -> tuple[Result | Lost, Effort]:
        """The parsed reply, and what it took.

        `parse` raises `ValueError` for a malformed reply, which is asked for again. A `divisible` request
        that is rejected says nothing of the service, since its halves may pass.
        Raises `RunError` when no other request could do better: a bad key, a spent quota, a dead server.
        """
        content, effort = msgspec.json.encode(body), Effort()

        def attempt() -> Result | Fault:
            started = time.perf_counter()
            outcome = self._attempt(content, parse)
            effort.attempts += 1
            effort.seconds += time.perf_counter() - started
            return outcome

        outcome = self._in_turn(attempt)
        if isinstance(outcome, Fault):
            outcome = self._retry(outcome, lambda: self._in_turn(attempt))
        if isinstance(outcome, Fault):
            return self._give_up(outcome, effort.attempts, divisible), effort
        self._health.succeeded()
        return outcome, effort

    def _in_turn(self, attempt: Callable[[], Result | Fault]) -> Result | Fault:
        """The first outcome that is not a pause.

        In a pause one request at a time asks whether it is over, since a server may ban a client for
        the number of requests that it has had to refuse.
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
        if not (isinstance(outcome, Fault) and outcome.cause in PAUSING):
            return False
        now, loading = time.monotonic(), outcome.cause is Cause.LOADING
        patience = max(LOADING_SECONDS, self._policy.patience)
        with self._pausing:
            if loading and not self._pause:
                message = "%s is loading its model. Waiting for up to %g s."
                logging.getLogger("mteval").warning(message, show_url(self._endpoint.url), patience)
            pause = self._pause or _Pause(now)
            pause.refusals += asked
            pause.until = max(pause.until, now + pause_seconds(outcome, pause.refusals))
            self._pause = pause
        self._stop_if_hopeless(outcome, pause)
        lasted = now - pause.since
        if lasted > patience if loading else pause.refusals >= max(self._policy.retries, 1):
            state = "is still loading its model" if loading else f"still {outcome.cause.value}"
            raise self._error(f"{state} after {lasted:,.0f} s: {outcome.detail}")
        return True

    def _retry(self, first: Fault, attempt: Callable[[], Result | Fault]) -> Result | Fault:
        strikes = 0

        def spent(state: tenacity.RetryCallState) -> bool:
            nonlocal strikes
            fault = _fault_of(state)
            self._stop_if_hopeless(fault, state)
            # An outage is no fault of this request.
            strikes += fault.cause is not Cause.UNREACHABLE
            return fault.cause is Cause.INPUT or strikes > self._policy.retries

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda outcome: isinstance(outcome, Fault)),
            stop=spent,
            wait=backoff,
            sleep=self._sleep,
            retry_error_callback=_fault_of,
        )
        outcomes = chain([first], iter(attempt, None))
        return retrying(lambda: next(outcomes))

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise self._error("was left before it had answered.")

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
        cause = cause_of(status, reply, self._endpoint.rules)
        wait = retry_after(response.headers, datetime.now(UTC))
        if status == 503 and wait and cause is Cause.TRANSIENT:
            cause = Cause.THROTTLED
        return Fault(cause, self._quote(f"HTTP {status} {reply}"), wait)

    def _stop_if_hopeless(self, fault: Fault, request: object) -> None:
        said = f"{fault.cause.value}: {fault.detail}"
        if fault.cause is Cause.KEY:
            variable = self._endpoint.key_env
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
        what = fault.cause.value if rejected else f"failed at attempt {attempts}, the last"
        divide = rejected and divisible
        if not divide and self._health.down_after_loss():
            raise self._error(f"is failing every request, most recently with: {fault.detail}")
        return Lost(f"the service {what}: {fault.detail}", divide)

    def _quote(self, text: str) -> str:
        """The start of a reply, redacted before it is shortened, which could leave half a key."""
        start = " ".join(redact(text, [self._endpoint.key]).split())[:_SHOWN_REPLY_CHARACTERS]
        return "".join(filter(str.isprintable, start))

    def _error(self, predicate: str) -> RunError:
        return RunError(f"{show_url(self._endpoint.url)} {predicate}")


def backoff(state: tenacity.RetryCallState) -> float:
    """Seconds to wait: doubling, with jitter, and never less than the server asked for."""
    doubled = tenacity.wait_exponential(FIRST_WAIT_SECONDS, max=4)(state)
    return max(doubled, _fault_of(state).retry_after or 0) + tenacity.wait_random(0, doubled / 4)(state)


def pause_seconds(fault: Fault, refusals: int) -> float:
    """Rate limits are mostly counted by the minute, which few refusals must outlast."""
    longest = 2 if fault.cause is Cause.LOADING else 30
    return max(min(FIRST_WAIT_SECONDS * 4.0 ** min(refusals, 9), longest), fault.retry_after or 0)


def _fault_of(state: tenacity.RetryCallState) -> Fault:
    assert state.outcome is not None
    fault: Fault = state.outcome.result()
    return fault


def map_unordered(
    work: Callable[[Item], Result], items: Iterable[Item], concurrency: int, stop: Event
) -> Generator[list[Result], None, None]:
    """Yield the results of `work`, as many at a time as have finished.

    Nothing starts while a result waits to be handed over, so at most `concurrency` items are ever
    started and not yet stored by the caller. After the first error, `stop` is set and nothing starts;
    what finishes within a moment has been paid for and is still yielded; then the error is raised.
    """
    inbox: SimpleQueue[list[Item]] = SimpleQueue()
    finished: SimpleQueue[list[Result]] = SimpleQueue()
    errors: list[BaseException] = []

    def serve() -> None:
        while task := inbox.get():
            try:
                finished.put([work(task[0])])
            except BaseException as error:
                errors.append(error)
                stop.set()
                finished.put([])

    waiting, workers, running, deadline = iter(items), 0, 0, None
    try:
        while True:
            if errors:
                deadline = deadline or time.monotonic() + _GRACE_SECONDS
            elif finished.empty():
                for item in islice(waiting, concurrency - running):
                    inbox.put([item])
                    running += 1
            while workers < running:
                # Not a ThreadPoolExecutor, whose threads make Ctrl-C wait for the slowest reply.
                workers += 1
                Thread(target=serve, daemon=True).start()
            if not running or not (arrived := _take_all(finished, deadline)):
                break
            running -= len(arrived)
            if results := [result for outcome in arrived for result in outcome]:
                yield results
    finally:
        stop.set()
        for _ in range(workers):
            inbox.put([])
    if errors:
        raise errors[0]


def _take_all(queue: SimpleQueue[Item], deadline: float | None) -> list[Item]:
    try:
        first = queue.get(timeout=deadline and max(0, deadline - time.monotonic()))
    except Empty:
        return []
    return [first, *(queue.get() for _ in range(queue.qsize()))]
