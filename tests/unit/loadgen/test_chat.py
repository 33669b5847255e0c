import itertools
import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.chat import MAX_EVENT, ChatStream
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.exchange import Exchange
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.framing import ProtocolError
from hypothesis import given, settings
from hypothesis import strategies as st

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
DONE = b"data: [DONE]\n\n"
FIELDS = ("content", "reasoning_content", "reasoning")
texts = st.sampled_from([None, "", "a", " b", "\n", '"', "\\", "é", '"error": 1', "data: [DONE]", '"content":"x"'])
deltas = st.dictionaries(st.sampled_from([*FIELDS, "content", "role"]), texts, max_size=2)


def event(finish=None, **delta):
    return b"data: %s\n\n" % json.dumps({"choices": [{"delta": delta, "finish_reason": finish}]}).encode()


def exchange_of(*reads, limit=3):
    """Read n arrives at time n, and then the connection closes."""
    exchange = Exchange(limit, 0.0, 0.0)
    for time, data in enumerate((HEAD, *reads, b"")):
        if exchange.receive(data, float(time), closed=not data):
            return exchange
    raise AssertionError("a closed connection must end the exchange")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(deltas, max_size=12),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([{}, {"separators": (",", ":"), "ensure_ascii": False}, {"indent": 1}]),
    st.sampled_from(["", ": ping\n\n", ": ping\n", "event: message\nid: 1\n", "\n"]),
    st.sampled_from(["data: ", "data:"]),
    st.one_of(st.just(range(3000)), st.lists(st.integers(0, 900), max_size=6)),
)
def test_counts_chunks_with_text_in_any_spelling_and_split(deltas, newline, style, filler, field, cuts):
    documents = [{"choices": [{"delta": delta}]} for delta in deltas]
    documents += [{"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 7, "completion_tokens": 9}}]
    payloads = [*(json.dumps(document, **style) for document in documents), "[DONE]"]
    text = "".join(filler + field + payload.replace("\n", "\n" + field) + "\n\n" for payload in payloads)
    wire = text.replace("\n", newline).encode()
    stream = ChatStream()
    for start, end in itertools.pairwise(sorted({0, len(wire), *cuts})):
        stream.feed(wire[start:end])
    stream.close()
    assert stream.chunks == sum(any(delta.get(name) for name in FIELDS) for delta in deltas)
    assert (stream.finish_reason, stream.done, stream.prompt_tokens, stream.completion_tokens) == ("stop", True, 7, 9)


def test_only_chunks_with_text_set_the_first_and_last_times():
    silent = (event(role="assistant", content=None), event(content=""), b": ping\n\n")
    exchange = exchange_of(*silent, event(reasoning_content="hm"), event(content="a"), *silent, event("stop"), DONE)
    assert (exchange.first, exchange.last, exchange.tokens, exchange.fault) == (4, 5, 2, None)


@pytest.mark.parametrize(
    ("ending", "failure"),
    [
        (b"", "unfinished"),
        (DONE, "unfinished"),
        (event(content="c")[:-9], "not a chat chunk"),
        (b'data: {"error": {"message": "out of memory"}}\n\n' + DONE, "out of memory"),
        (b'data: {"object": "error", "message": "engine dead"}\n\n' + DONE, "engine dead"),
        (b"event: error\n: worker lost\n\n" + DONE, "worker lost"),
        (b'error: {"message": "context full"}\n\n', "context full"),
        (event("abort") + DONE, "abort"),
        (event("error") + DONE, "error"),
        (event("stop") + b'data: {"error": "late"}\n\n', "late"),
        (b"data: [1]\n\n", "not a chat chunk"),
        (b'data: {"choices": 3}\n\n', "not a chat chunk"),
        (event(content="c") * 2000, "far past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_that_errs_or_stops_short_fails(ending, failure):
    assert failure in exchange_of(event(content="a") + event(content="b") + ending).failure


@pytest.mark.parametrize("ending", [event("stop"), event("length") + DONE.strip(), event(content="c") + DONE])
def test_a_stream_may_end_in_several_ways(ending):
    exchange = exchange_of(b"\xef\xbb\xbf" + event(content="a"), event(content="b"), ending)
    assert (exchange.fault, exchange.first) == (None, 1)


def test_a_stream_without_text_fails():
    assert "without any text" in exchange_of(event(role="assistant"), event("stop"), DONE).failure


def test_an_endless_event_is_refused():
    with pytest.raises(ProtocolError, match="event of over"):
        ChatStream().feed(b"data: " + b"x" * MAX_EVENT)


@pytest.mark.parametrize("size", [1, 97, 65_536])
@pytest.mark.parametrize(
    ("name", "expected"),
    [("dynamo", (16, 16, "length")), ("dynamo142", (16, 16, "length")), ("llama", (7, 8, "stop"))],
)
def test_real_servers_streams(shared_data, name, expected, size):
    headers = (shared_data / f"streams/{name}-chat.headers").read_bytes().strip()
    body = (shared_data / f"streams/{name}-chat.sse").read_bytes()
    wire = b"HTTP/1.1 200 OK\r\n%s\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (headers, len(body), body)
    exchange = Exchange(16, 0.0, 0.0)
    assert any(exchange.receive(wire[at : at + size], 1.0, False) for at in range(0, len(wire), size))
    assert (exchange.stream.chunks, exchange.tokens, exchange.stream.finish_reason) == expected
    assert (exchange.fault, exchange.stream.prompt_tokens) == (None, 37)
