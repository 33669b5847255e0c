"""Keeps a fixed number of requests in flight, in one process.

The metrics need a stream's first token, its last and its count. So between the two the socket is parked:
the kernel wakes us only when it holds nearly all the bytes that the stream should still bring, and a
timer looks in now and then for a stream that erred, stalled or ended early.
"""

from __future__ import annotations

import errno
import math
from collections import deque
from collections.abc import Callable
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector
from time import monotonic

from .exchange import Exchange, Fault
from .spec import LoadError
from .target import Address, Target
from .wire import Wire

POLL_S = 0.005  # the longest sleep: waking late from it is how a starved process finds out
FIRST_TOKEN_LOOK_S = 0.002
TIMER_S = 0.02
TIMERS_PER_TURN = 32
# A parked stream is read after this share of its age, which bounds how late an early end is seen.
PARK_SHARE, MAX_PARK_S = 0.5, 0.5
MAX_PARKED_BYTES = 32_768  # well inside a receive window, so the server is never held up
END_OF_BODY_S = 0.25  # how long a body may stay open after [DONE]
RESET_S = 0.25  # how long a reset may take to follow a close
MAX_RESENT = 3
OWN_LIMITS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class Slot:
    """One simulated user."""

    __slots__ = ("closed_at", "due", "events", "exchange", "request", "urgent", "wire")

    def __init__(self) -> None:
        self.wire: Wire | None = None
        self.exchange: Exchange | None = None
        self.request = b""
        self.events = 0  # what the selector watches for
        self.urgent = False  # awaiting its first token
        self.due = math.inf
        self.closed_at = 0.0


class Driver:
    def __init__(
        self, target: Target, address: Address, slots: int, limit: int, stall_timeout: float, connect_timeout: float
    ) -> None:
        self.resent = 0
        self._target, self._address = target, address
        self._limit, self._stall_timeout = limit, stall_timeout
        self._connect_timeout = min(connect_timeout, stall_timeout)
        self._slots = [Slot() for _ in range(slots)]
        self._all, self._urgent = DefaultSelector(), DefaultSelector()
        self._free: deque[tuple[Slot, float]] = deque()
        self._shortest = 0  # the fewest chunks in any stream so far
        self._presumed = 0  # stands in for it until a stream has ended
        self._unsent = self._unfinished = 0
        # The last two times that every urgent socket was polled. What is found now came after the earlier one.
        self._looked = self._blind_since = 0.0

    def close(self) -> None:
        for slot in self._slots:
            self._disconnect(slot)
        self._all.close()
        self._urgent.close()

    def drive(
        self,
        count: int,
        next_request: Callable[[], bytes],
        record: Callable[[Exchange], None],
        tick: Callable[[], None],
        warming_up: bool = False,
    ) -> None:
        """Returns when `count` requests have ended. `record` and `tick` may stop it by raising."""
        self._next_request, self._record = next_request, record
        # A wrong guess at the length makes a stream's end late, which only a warm-up can afford.
        self._presumed = self._limit if warming_up else 0
        self._unsent = self._unfinished = count
        self._looked = next_timers = monotonic()
        self._free = deque((slot, self._looked) for slot in self._slots)
        overdue: list[Slot] = []
        while self._unfinished:
            self._fill()
            ready = self._all.select(0 if overdue or self._free else POLL_S)
            self._blind_since, self._looked = self._looked, monotonic()
            later = []
            for key, events in ready:
                if key.data.urgent:
                    self._serve(key.data, events)
                else:
                    later.append(key.data)
            for slot in later:
                self._serve(slot, EVENT_READ)
                self._fill()
                self._look_for_first_tokens()
            if not overdue and self._looked >= next_timers:
                tick()
                now = self._looked
                overdue = [slot for slot in self._slots if slot.due <= now]
                next_timers = now + TIMER_S
            for _ in range(min(len(overdue), TIMERS_PER_TURN)):
                self._on_timer(overdue.pop())

    def _look_for_first_tokens(self) -> None:
        """Keeps a burst of other work from delaying the reads that TTFT depends on."""
        if monotonic() - self._looked > FIRST_TOKEN_LOOK_S:
            ready = self._urgent.select(0)
            self._blind_since, self._looked = self._looked, monotonic()
            for key, events in ready:
                self._serve(key.data, events)

    def _fill(self) -> None:
        # Slots that come free meanwhile wait for the next call, so instant failures cannot starve the timers.
        for _ in range(len(self._free)):
            slot, free_since = self._free.popleft()
            if self._unsent:
                self._unsent -= 1
                slot.request = self._next_request()
                self._send(slot, free_since)
                self._look_for_first_tokens()

    def _send(self, slot: Slot, free_since: float) -> None:
        now = monotonic()
        slot.exchange = exchange = Exchange(self._limit, now, now - free_since)
        slot.due, slot.closed_at = now + (self._stall_timeout if slot.wire else self._connect_timeout), 0.0
        try:
            if slot.wire is None:
                slot.wire = Wire(self._target, self._address)
            slot.wire.send(slot.request)
        except OSError as error:
            self._on_error(slot, exchange, error)
        else:
            self._watch(slot, slot.wire, urgent=True)

    def _watch(self, slot: Slot, wire: Wire, urgent: bool) -> None:
        events = EVENT_READ | EVENT_WRITE if wire.wants_to_write else EVENT_READ
        descriptor = wire.socket.fileno()
        if slot.urgent and (not urgent or events != slot.events):
            self._urgent.unregister(descriptor)
            slot.urgent = False
        if urgent and not slot.urgent:
            self._urgent.register(descriptor, events, slot)
            slot.urgent = True
        if events != slot.events:
            (self._all.modify if slot.events else self._all.register)(descriptor, events, slot)
            slot.events = events

    def _unwatch(self, slot: Slot, wire: Wire) -> None:
        if slot.urgent:
            self._urgent.unregister(wire.socket.fileno())
        if slot.events:
            self._all.unregister(wire.socket.fileno())
        slot.urgent, slot.events = False, 0

    def _disconnect(self, slot: Slot) -> None:
        if slot.wire is not None:
            self._unwatch(slot, slot.wire)
            slot.wire.socket.close()
            slot.wire = None

    def _serve(self, slot: Slot, events: int) -> None:
        wire, exchange = slot.wire, slot.exchange
        if wire is None or exchange is None:
            self._disconnect(slot)  # an idle connection is readable only when the server is done with it
            return
        setting_up = slot.urgent and (wire.wants_to_write or wire.handshaking)
        try:
            if wire.connecting or events == EVENT_WRITE:
                wire.flush()
            else:
                self._read(slot, wire, exchange)
        except BlockingIOError:
            pass
        except OSError as error:
            self._on_error(slot, exchange, error)
        if setting_up and slot.exchange is exchange and not slot.closed_at:
            exchange.doubt += monotonic() - max(self._blind_since, exchange.start)
            self._watch(slot, wire, urgent=not exchange.first)

    def _read(self, slot: Slot, wire: Wire, exchange: Exchange) -> None:
        data, age, closed = wire.receive()
        now = monotonic()
        if closed and not data and not exchange.heard and wire.requests > 1:
            self._unwatch(slot, wire)
            slot.closed_at = slot.due = now
            return
        arrived = now if age is None else max(now - age, exchange.end)
        over = exchange.receive(data, arrived, closed)
        if slot.urgent and exchange.first:
            # The kernel's time is that of the last bytes read, so it is exact only for a token that came alone.
            if age is None or exchange.stream.chunks > 1:
                exchange.doubt += max(0.0, arrived - max(self._blind_since, exchange.start))
            self._watch(slot, wire, urgent=False)
        if exchange.fault:
            self._end(slot, exchange, now)  # a parked stream's failure waits for the timer, which is not lag
        elif over:
            self._end(slot, exchange, arrived if age is not None else max(self._blind_since, exchange.start))
        elif exchange.stream.done:
            wire.wake_after(1)
            slot.due = min(slot.due, now + END_OF_BODY_S)
        elif exchange.first and age is not None:
            self._park(slot, wire, exchange, now)

    def _park(self, slot: Slot, wire: Wire, exchange: Exchange, now: float) -> None:
        stream = exchange.stream
        size = ((self._shortest or self._presumed) - stream.chunks - 1) * stream.smallest_chunk
        if stream.chunks == 1:
            size //= 2  # a first chunk often has fields that the others lack
        slot.due = exchange.last + self._stall_timeout
        if size > stream.smallest_chunk and not stream.finish_reason:
            wire.wake_after(min(size, MAX_PARKED_BYTES))
            slot.due = min(slot.due, now + min(MAX_PARK_S, PARK_SHARE * (now - exchange.start)))
        else:
            wire.wake_after(1)

    def _on_timer(self, slot: Slot) -> None:
        wire, exchange, now = slot.wire, slot.exchange, monotonic()
        if wire is None or exchange is None or slot.due > now:
            return
        if slot.closed_at:
            self._await_reset(slot, wire, exchange, now)
            return
        if not wire.connecting:
            wire.wake_after(1)  # stays so if the stream has gone quiet
            self._serve(slot, EVENT_READ)
        if slot.exchange is not exchange or slot.due > now or slot.closed_at:
            return
        patience = self._connect_timeout if wire.connecting else self._stall_timeout
        slot.due = exchange.last + patience
        if exchange.stream.done:
            exchange.conclude()
            self._end(slot, exchange, now)
        elif slot.due <= now:
            awaited = "connection" if wire.connecting else "further token" if exchange.first else "first token"
            exchange.fail(Fault.STALL, f"stalled: no {awaited} in {patience:g} s")
            self._end(slot, exchange, now)

    def _await_reset(self, slot: Slot, wire: Wire, exchange: Exchange, now: float) -> None:
        """A kept connection closed with no reply. A reset follows if the server never read the request."""
        if wire.pending_error():
            self._resend(slot)
        elif now - slot.closed_at > RESET_S:
            exchange.conclude()
            self._end(slot, exchange, now)

    def _resend(self, slot: Slot) -> None:
        self.resent += 1
        self._disconnect(slot)
        self._send(slot, monotonic())

    def _on_error(self, slot: Slot, exchange: Exchange, error: OSError) -> None:
        wire, reason = slot.wire, error.strerror or str(error)
        if type(error).__module__ == "ssl":  # told by name, since plain HTTP never imports it
            exchange.fail(Fault.TLS, f"TLS failed: {reason}")
        elif error.errno in OWN_LIMITS:
            raise LoadError(f"the load generator ran out of resources: {reason}") from error
        elif wire is None or wire.connecting:
            exchange.fail(Fault.UNREACHABLE, f"cannot connect: {reason}")
        elif wire.requests > 1 and not exchange.heard:
            self._resend(slot)
            return
        elif exchange.stream.done:
            exchange.conclude()
        else:
            exchange.fail(Fault.REPLY, f"the connection broke: {reason}")
        self._end(slot, exchange, monotonic())

    def _end(self, slot: Slot, exchange: Exchange, free_since: float) -> None:
        wire, response = slot.wire, exchange.response
        # Past a few resends every request gets a new connection, where a reset can only be a failure.
        if wire and response.complete and response.reusable and not wire.wants_to_write and self.resent <= MAX_RESENT:
            wire.wake_after(1)
            self._watch(slot, wire, urgent=False)
        else:
            self._disconnect(slot)
        if exchange.stream.chunks:
            self._shortest = min(self._shortest or self._limit, exchange.stream.chunks)
        exchange.end = max(exchange.end, free_since)
        slot.exchange, slot.due = None, math.inf
        self._unfinished -= 1
        self._free.append((slot, free_since))
        self._record(exchange)
