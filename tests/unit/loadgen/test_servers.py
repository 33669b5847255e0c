"""The generator against servers that behave in the many ways that real ones do."""

import socket
import struct
import sys
import time

import pytest


def errors_of(result):
    return {entry["message"]: entry["count"] for entry in result["details"]["requests"]["errors"]}


def during_load(script):
    return lambda call: script(call) if call.number else call.complete()


def assert_clean(result, requests=8):
    assert result["errors"] == []
    assert result["details"]["requests"] == {"sent": requests, "succeeded": requests, "failed": 0, "errors": []}
    assert result["details"]["tokens"]["output_mean"] == 20


def test_sends_the_stated_load_over_kept_connections(scripted, measure):
    server = scripted()
    result = measure(server.url, warmup=3, requests=10)
    assert_clean(result, 10)
    assert len(server.load) == 13
    assert server.connections == 2 + len(server.paths) - 13  # the slots, and one for each probe
    assert all(body["ignore_eos"] and body["stream_options"]["include_usage"] for body in server.load)


def close_delimited(call):
    call.send("HTTP/1.0 200 OK\r\n\r\n" + call.event({"content": "a"}) * call.limit + call.ending(call.limit))
    call.hang_up()


def with_length_and_crlf(call):
    body = ": ping\n\n" + call.event({"reasoning": "a"}) * call.limit + call.ending(call.limit)
    call.reply(200, body.replace("\n", "\r\n"))


def announced_close(call):
    call.complete("Connection: close\r\n")
    call.hang_up()


def silent_close(call):
    call.complete()
    call.hang_up()


def late_silent_close(call):
    call.complete()
    time.sleep(0.02)
    call.hang_up()


def open_after_done(call):
    call.begin()
    call.tokens(call.limit)
    call.chunk(call.ending(call.limit))
    call.hang()


def four_tokens_a_chunk(call):
    call.begin()
    call.tokens(call.limit // 4, gap=0.002)
    call.finish_stream(call.limit)


@pytest.mark.parametrize(
    "script",
    [
        close_delimited,
        with_length_and_crlf,
        announced_close,
        silent_close,
        late_silent_close,
        open_after_done,
        four_tokens_a_chunk,
    ],
)
def test_a_valid_way_of_answering_is_no_failure(scripted, measure, script):
    server = scripted(script)
    assert_clean(measure(server.url, requests=6, warmup=2), 6)
    assert len(server.load) == 8


def refused(call):
    call.reply(503, "overloaded")


def error_event(call):
    call.begin()
    call.tokens(5, gap=0.002)
    call.chunk('data: {"error": {"message": "CUDA out of memory"}}\n\n')
    call.hang()


def cut_cleanly(call):
    call.begin()
    call.tokens(5, gap=0.002)
    call.chunk("")


def cut_by_closing(call):
    call.begin()
    call.tokens(5)
    call.hang_up()


def dropped(call):
    call.hang_up()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (refused, "HTTP 503: overloaded"),
        (error_event, 'error in the stream: {"error": {"message": "CUDA out of memory"}}'),
        (cut_cleanly, "the stream ended unfinished"),
        (cut_by_closing, "the stream ended unfinished"),
        (dropped, "the server closed the connection without a reply"),
    ],
)
def test_failed_requests_are_counted_and_the_rest_measured(scripted, measure, script, message):
    server = scripted(lambda call: script(call) if call.number in (4, 6, 8, 10) else call.complete())
    result = measure(server.url, warmup=2)
    assert (result["errors"], errors_of(result)) == ([], {message: 4})
    assert result["metrics"]["inference-error-rate"] == 0.5
    assert result["details"]["samples"] == 4


def test_resending_cannot_hide_a_server_that_resets_requests(scripted, measure):
    def reset(call):
        call.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        call.rfile.close()
        call.request.close()
        call.hang_up()

    server = scripted(lambda call: reset(call) if call.number and call.number % 2 == 0 else call.complete())
    result = measure(server.url, concurrency=1, requests=30)
    assert result["metrics"]["inference-error-rate"] > 0.3
    assert any("sent again" in note for note in result["notes"])


def test_no_success_at_all_is_an_error_that_shows_the_replies(scripted, measure):
    result = measure(scripted(during_load(refused)).url)
    assert result["errors"] == ["none of the 8 requests succeeded. Failed requests: 8 x HTTP 503: overloaded"]
    assert result["metrics"] == {"inference-error-rate": 1}


def test_failures_in_the_warm_up_are_noted(scripted, measure):
    result = measure(scripted(lambda call: refused(call) if call.number == 1 else call.complete()).url, warmup=2)
    assert_clean(result)
    assert "1 of 2 warm-up requests failed: 1 x HTTP 503: overloaded" in result["notes"]


def test_comments_do_not_keep_a_stalled_stream_alive(scripted, measure):
    def script(call):
        if call.number != 3:
            return call.complete()
        call.begin()
        call.tokens(2)
        while True:
            call.chunk(": ping\n\n")
            time.sleep(0.05)

    result = measure(scripted(script).url, stall_timeout=1.5)
    assert errors_of(result) == {"stalled: no further token in 1.5 s": 1}


def test_a_server_that_goes_silent_ends_the_load(scripted, measure):
    server = scripted(during_load(lambda call: call.hang()))
    result = measure(server.url, concurrency=4, requests=1000, stall_timeout=1)
    assert result["errors"][0].startswith("the server stopped sending tokens")
    assert "no first token in 1 s" in result["errors"][0]
    assert len(server.load) <= 8


@pytest.mark.parametrize(
    ("chunks", "counted", "cause"),
    [(5, 5, "stops early"), (60, 60, "ignores the token limit"), (5, 0, "no usage to count them by")],
)
def test_the_wrong_output_length_is_an_error(scripted, measure, chunks, counted, cause):
    def script(call):
        call.begin()
        call.tokens(chunks)
        call.finish_stream(counted)

    [error] = measure(scripted(script).url)["errors"]
    assert f"averaged {chunks}.0 output tokens, not the 20" in error
    assert cause in error


def test_without_usage_chunks_are_counted_and_the_result_says_so(scripted, measure):
    def script(call):
        call.begin()
        call.tokens(call.limit)
        call.finish_stream(0)

    result = measure(scripted(script).url)
    assert_clean(result)
    assert result["details"]["tokens"] == {"counted_by": "chunks", "output_mean": 20}
    assert any("no usage" in note for note in result["notes"])


def test_ttft_waits_for_text_and_latency_ends_at_the_last_token(scripted, measure):
    def script(call):
        call.begin()
        call.chunk(call.event({"role": "assistant", "content": ""}))
        time.sleep(0.05)
        call.tokens(call.limit, gap=0.002)
        last_token_sent = time.monotonic()
        time.sleep(0.5)
        lingered.append(time.monotonic() - last_token_sent)
        call.finish_stream(call.limit)

    lingered = []
    server = scripted(lambda call: script(call) if call.number == 2 else call.complete())
    began = time.monotonic()
    metrics = measure(server.url, concurrency=1, requests=1, warmup=1)["metrics"]
    assert metrics["inference-ttft-p50"] >= 50
    assert 88 <= metrics["inference-latency-p50"] <= 1000 * (time.monotonic() - began - lingered[0])


@pytest.mark.skipif(sys.platform != "linux", reason="parking needs the kernel's time stamps")
def test_tokens_in_mid_stream_cost_no_read_of_their_own(scripted, measure, monkeypatch):
    def script(call):
        call.begin()
        call.tokens(call.limit, gap=0.001)
        call.finish_stream(call.limit)

    reads, recvmsg = [], socket.socket.recvmsg
    monkeypatch.setattr(socket.socket, "recvmsg", lambda *arguments: reads.append(1) or recvmsg(*arguments))
    result = measure(scripted(script).url, concurrency=1, requests=1, warmup=1, output_tokens=300)
    assert result["details"]["tokens"]["output_mean"] == 300
    assert len(reads) < 150
