"""The hand-written HTTP framing, held to h11."""

import itertools

import h11
import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.framing import ProtocolError, Response
from hypothesis import given, settings
from hypothesis import strategies as st

quick = settings(derandomize=True, max_examples=250, deadline=None, database=None)
payloads = st.lists(st.sampled_from([b"\r\n", b"\n", b"\r", b"0\r\n\r\n", b"5", b"data: x", b"\xff"]), min_size=1)
cuts = st.one_of(st.just(range(2000)), st.lists(st.integers(0, 400), max_size=8))


@st.composite
def responses(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    pieces = [b"".join(parts) for parts in draw(st.lists(payloads, max_size=4))]
    body, newline, status = b"".join(pieces), pick(b"\r\n", b"\n"), pick(200, 200, 404, 503, 204, 304)
    headers = [pick(b"X-A: b", b"Connection: close", b"connection:Keep-Alive", b"CONNECTION: foo, Close ")]
    framing = pick("chunked", "chunked", "length", "close")
    if framing == "length":
        headers += [pick(b"Content-Length: %d", b"content-length:\t0%d ") % len(body)] * pick(1, 2)
    elif framing == "chunked":
        headers += [
            pick(b"Transfer-Encoding: chunked", b"transfer-encoding:Chunked"),
            *pick([], [b"Content-Length: 3"]),
        ]
        sizes = (b"%x", b"%X", b"00%x", b"%x;name=value", b"%x ")
        body = b"".join(pick(*sizes) % len(piece) + b"\r\n" + piece + b"\r\n" for piece in pieces)
        body += pick(*sizes) % 0 + b"\r\n" + pick(b"", b"Trailer: 1\r\n", b"A: 1\r\nB: 2\r\n") + b"\r\n"
    interim = pick(b"", b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Hints\r\nContent-Length: 9\r\n\r\n")
    first = b"HTTP/1.%d %d%s" % (pick(1, 1, 0), status, pick(b" OK", b" ", b"", b" Not So Good"))
    return interim + newline.join([first, *headers, b"", b"" if status in (204, 304) else body])


def read_with_h11(wire):
    connection = h11.Connection(h11.CLIENT)
    connection.send(h11.Request(method="GET", target="/", headers=[("Host", "h")]))
    connection.send(h11.EndOfMessage())
    connection.receive_data(wire)
    status, body, closed = 0, b"", False
    try:
        while not isinstance(event := connection.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                connection.receive_data(b"")
                closed = True
            elif isinstance(event, h11.Response):
                status = event.status_code
            elif isinstance(event, h11.Data):
                body += event.data
    except h11.RemoteProtocolError:
        return status, body, False, False
    return status, body, True, not closed and connection.their_state is h11.DONE


def read(wire, cuts=()):
    response, body = Response(), b""
    edges = sorted({0, len(wire), *(cut for cut in cuts if cut < len(wire))})
    for start, end in itertools.pairwise(edges):
        if not response.complete:
            body += response.feed(wire[start:end])
    if not response.complete:
        response.connection_closed()
    return response.status, body, response.complete, response.reusable


@quick
@given(responses(), cuts)
def test_reads_what_h11_reads_however_the_bytes_are_split(wire, cuts):
    expected = read_with_h11(wire)
    assert expected[2]
    assert read(wire, cuts) == expected


@quick
@given(responses(), cuts, st.integers(1, 60))
def test_agrees_with_h11_on_a_truncated_response(wire, cuts, lost):
    assert read(wire[:-lost], cuts) == read_with_h11(wire[:-lost])


@quick
@given(responses(), cuts, st.integers(0, 10_000), st.sampled_from([b"", b"g", b"-", b"\n", b"\r", b"9", b"\0"]))
def test_a_damaged_body_is_never_read_differently_from_h11(wire, cuts, place, damage):
    status, body, _, _ = read_with_h11(wire)
    place = len(wire) - 1 - place % max(1, len(body))
    damaged = wire[:place] + damage + wire[place + 1 :]
    try:
        ours = read(damaged, cuts)
    except ProtocolError:
        return
    theirs = read_with_h11(damaged)
    if body and ours[2] and theirs[2]:
        assert ours[:2] == (status, theirs[1])


CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    "wire",
    [
        b"SSH-2.0-OpenSSH\r\n",
        b"HTTP/1.1 2000 OK\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX: " + b"x" * 70_000,
        CHUNKED + b"-1\r\na\r\n0\r\n\r\n",
        CHUNKED + b"0x1\r\na\r\n0\r\n\r\n",
        CHUNKED + b"1\r\nabc\r\n0\r\n\r\n",
    ],
    ids=lambda wire: repr(wire[-30:]),
)
def test_refuses_what_h11_refuses(wire):
    assert not read_with_h11(wire)[2]
    with pytest.raises(ProtocolError):
        read(wire)


@pytest.mark.parametrize("wire", [CHUNKED + b"0\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\na"])
def test_bytes_after_the_response_rule_out_reuse(wire):
    assert read(wire)[2:] == (True, True)
    assert read(wire + b"x")[2:] == (True, False)
