"""Waits for a real completion, and learns from it how to ask this server for the load."""

from __future__ import annotations

import contextlib
import itertools
import json
import time
from collections.abc import Callable
from typing import Any

from .driver import Driver
from .exchange import Exchange, Fault
from .prompts import UNIQUE_WORDS, Requests, Template
from .spec import LoadError, LoadSpec
from .target import Address, Target
from .watch import Watch

PROBE_TOKENS = 16
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.02, 0.5
# A Service drops connections until its route exists, and the kernel's own retries grow half a minute apart.
CONNECT_S = 2.5
BAD_REQUEST = (400, 422)
UNKNOWN_MODEL = (*BAD_REQUEST, 401, 403, 404)
# Other statuses under 500 say that the request is wrong, and waiting will not put it right.
MAY_PASS = (200, 404, 408, 409, 424, 425, 429)
PLAUSIBLE_TOKENS_PER_WORD = (0.5, 16)
NO_SUCH_MODEL = "perfgate-no-such-model"


class NotReady(Exception):
    """A reply that waiting may cure."""


def dialects(model: str, tokens: int) -> list[dict[str, Any]]:
    """Ways to ask for a completion, best first. Strict servers refuse the fields that they do not know."""
    usages: list[dict[str, Any]] = [{"stream_options": {"include_usage": True}}, {}]
    lengths: list[dict[str, Any]] = [{"ignore_eos": True}, {}]
    limits = [
        {"max_tokens": tokens, "max_completion_tokens": tokens, "temperature": 0},
        {"max_tokens": tokens, "temperature": 0},
        {"max_completion_tokens": tokens},
    ]
    return [
        {"model": model, "stream": True, **limit, **length, **usage}
        for usage, length, limit in itertools.product(usages, lengths, limits)
    ]


class Probe:
    address: Address

    def __init__(self, spec: LoadSpec, target: Target, watch: Watch) -> None:
        self._spec, self._target, self._watch = spec, target, watch
        self._model = spec.model
        self._dialect = 0
        self._deadline = time.monotonic() + spec.ready_timeout
        self._last_reply = "none"

    def prepare(self) -> Template:
        """Returns the template of the load's requests, once the server has generated text."""
        wanted = self._spec.input_tokens
        few, many = max(UNIQUE_WORDS, wanted // 4), max(2 * UNIQUE_WORDS, wanted * 3 // 4)
        words = wanted
        # Two prompt lengths give the tokens in a word, and those that the chat template adds.
        low = self._persist(lambda: self._complete(few)).stream.prompt_tokens
        if self._spec.model:
            self._rule_out_another_model()
        if low:
            per_word = (self._persist(lambda: self._complete(many)).stream.prompt_tokens - low) / (many - few)
            if PLAUSIBLE_TOKENS_PER_WORD[0] <= per_word <= PLAUSIBLE_TOKENS_PER_WORD[1]:
                words = few + round((wanted - low) / per_word)
        return self._template(self._spec.output_tokens, words)

    def _template(self, tokens: int, words: int) -> Template:
        return Template(self._target.chat_head(), dialects(self._model, tokens)[self._dialect], words)

    def _persist(self, attempt: Callable[[], Exchange]) -> Exchange:
        pause = FIRST_PAUSE_S
        while True:
            try:
                return attempt()
            except NotReady as reply:
                self._last_reply = str(reply)
            resume = time.monotonic() + pause
            while time.monotonic() < resume:
                time.sleep(FIRST_PAUSE_S)
                self._tick()
            pause = min(2 * pause, LONGEST_PAUSE_S)

    def _tick(self) -> None:
        waiting = f"waiting for a first completion from {self._target.url}"
        if time.monotonic() > self._deadline:
            raise LoadError(f"timed out {waiting} after {self._spec.ready_timeout:g} s; last reply: {self._last_reply}")
        self._watch.tick(f"{waiting}; last reply: {self._last_reply}")

    def _complete(self, words: int) -> Exchange:
        self._model = self._model or self._only_model()
        tokens = min(PROBE_TOKENS, self._spec.output_tokens)
        first_refusal = None
        for self._dialect in range(self._dialect, len(dialects(self._model, tokens))):  # noqa: B020
            exchange = self._ask(Requests(self._template(tokens, words), "probe").next(), tokens)
            # A server that generates text is ready. If it then cuts streams short, the load will count them.
            if exchange.stream.chunks and exchange.fault is not Fault.STALL:
                return exchange
            if exchange.response.status not in BAD_REQUEST:
                if exchange.response.status == 404:
                    self._require_model(exchange)
                raise self._problem(exchange)
            first_refusal = first_refusal or exchange
        raise self._problem(first_refusal or exchange)

    def _problem(self, exchange: Exchange) -> Exception:
        status, reply = exchange.response.status, self._target.quote(exchange.failure)
        if status in (401, 403):
            return LoadError(f"{self._target.url} refused the credentials; check the API key. {reply}")
        if exchange.fault in (Fault.TLS, Fault.NOT_A_STREAM) or (0 < status < 500 and status not in MAY_PASS):
            return LoadError(f"{self._target.url} cannot be measured: {reply}")
        return NotReady(reply)

    def _require_model(self, refusal: Exchange) -> None:
        """A frontend answers 404 until a worker registers, so 404 is final only if the model list agrees."""
        reply = self._target.quote(refusal.failure)
        listing = self._ask(self._target.models_request())
        if listing.response.status >= 500 or not listing.response.status:
            return
        models = _listed_models(listing)
        if models is None:
            raise LoadError(f"{self._target.url} has no such model, or is not an OpenAI-compatible API: {reply}")
        if models and self._model not in models:
            raise self._wrong_model(models, reply)

    def _rule_out_another_model(self) -> None:
        """llama.cpp answers to any name with its one model. A gateway's alias is also unlisted, but is routed."""
        models = _listed_models(self._ask(self._target.models_request()))
        if models and self._model not in models:
            decoy = Template(self._target.chat_head(), dialects(NO_SUCH_MODEL, 1)[self._dialect], UNIQUE_WORDS)
            if self._ask(Requests(decoy, "probe").next()).response.status not in UNKNOWN_MODEL:
                raise self._wrong_model(models, "It did not refuse a made-up name, so another model may be answering")

    def _wrong_model(self, models: list[str], evidence: str) -> LoadError:
        served = self._target.quote(", ".join(models))
        return LoadError(f"{self._target.url} does not serve the model '{self._model}'; it serves {served}. {evidence}")

    def _only_model(self) -> str:
        listing = self._ask(self._target.models_request())
        models = _listed_models(listing)
        if models is None and listing.response.status in (200, 404):
            raise LoadError(
                f"{self._target.url}/models gives no list of models (HTTP {listing.response.status}); "
                "check the URL, or name the model"
            )
        if models is None:
            raise self._problem(listing)
        if not models:
            raise NotReady("the server lists no model yet")
        if len(models) > 1:
            served = self._target.quote(", ".join(models))
            raise LoadError(f"{self._target.url} serves several models, so name one: {served}")
        return models[0]

    def _ask(self, request: bytes, tokens: int = 1) -> Exchange:
        """Sends one request, to the first of the host's addresses that takes a connection."""
        try:
            addresses = self._target.resolve()
        except OSError as error:
            raise NotReady(f"cannot resolve {self._target.host}: {error.strerror}") from error
        ended: list[Exchange] = []
        for address in addresses:
            self.address = address
            driver = Driver(self._target, address, 1, tokens, self._spec.stall_timeout, CONNECT_S)
            with contextlib.closing(driver):
                driver.drive(1, lambda: request, ended.append, self._tick)
            if ended[-1].heard or ended[-1].fault is Fault.TLS:
                break
        return ended[-1]


def _listed_models(listing: Exchange) -> list[str] | None:
    if listing.response.status != 200:
        return None
    try:
        return list(dict.fromkeys(str(model["id"]) for model in json.loads(listing.body)["data"]))
    except (ValueError, KeyError, TypeError):
        return None
