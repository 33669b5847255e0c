"""Metrics, intervals, merging and the bottleneck rule, on samples with chosen times."""

import random
import statistics

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen import stats
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.exchange import Exchange, Fault
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.findings import Findings
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.metrics import Figures
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.spec import LoadSpec
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.tally import MAX_DISTINCT_FAILURES, Tally
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.team import request_shares, shares
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.judge import blocks, judge
from hypothesis import given, settings
from hypothesis import strategies as st

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
SPEC = LoadSpec("", output_tokens=11, gpus=2)


def request(start=0.0, ttft=0.1, decode=1.0, tokens=11, chunks=11, wait=0.0, doubt=0.0, failure=""):
    exchange = Exchange(tokens, start, wait)
    exchange.first, exchange.last = start + ttft, start + ttft + decode
    exchange.end, exchange.doubt = exchange.last, doubt
    exchange.stream.chunks, exchange.stream.completion_tokens = chunks, tokens
    if failure:
        exchange.fail(Fault.REPLY, failure)
    return exchange


def tally_of(requests):
    tally = Tally()
    for exchange in requests:
        tally.add(exchange, exchange.failure)
    return tally


def test_metrics_follow_aiperfs_definitions_and_failures_miss_the_objectives():
    requests = [request(0, failure="500"), request(1, 0.1, 1.0), request(1, 0.2, 2.0), request(1, 0.4, 2.6, tokens=14)]
    spec = LoadSpec("", gpus=2, objectives={"ttft": 250, "itl": 150})
    assert Figures(spec, [tally_of(requests)]).metrics() == pytest.approx(
        {
            "inference-throughput": 36 / 4,
            "inference-throughput-per-gpu": 36 / 4 / 2,
            "inference-ttft-p50": 200,
            "inference-ttft-p99": 396,
            "inference-itl-p50": 200,
            "inference-itl-p99": 200,
            "inference-latency-p50": 2200,
            "inference-latency-p99": 2984,
            "inference-error-rate": 0.25,
            "inference-goodput": 0.25,
        }
    )


def test_a_reply_buffered_into_one_chunk_has_no_itl_to_meet_a_limit_with():
    spec = LoadSpec("", objectives={"itl": 50})
    metrics = Figures(spec, [tally_of([request(decode=0, chunks=1)])]).metrics()
    assert "inference-itl-p99" not in metrics
    assert metrics["inference-goodput"] == 0


def test_repeats_pool_their_samples_without_the_pause_between_them():
    batches = [tally_of([request(0, 0.1, 0.9)]), tally_of([request(50, 0.3, 2.7)])]
    metrics = Figures(SPEC, batches).metrics()
    assert (metrics["inference-throughput"], metrics["inference-ttft-p50"]) == pytest.approx((22 / 4, 200))


@quick
@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0.01, 2), st.sampled_from(["", "", "a"]), st.integers(0, 2))))
def test_merging_processes_gives_the_figures_of_one(rows):
    requests = [(request(start, ttft, failure=failure), owner) for start, ttft, failure, owner in rows]
    parts = [tally_of(exchange for exchange, owner in requests if owner == process) for process in range(3)]
    merged, whole = Figures(SPEC, [Tally.merged(parts)]), Figures(SPEC, [tally_of(each for each, _ in requests)])
    assert (merged.metrics(), merged.intervals()) == (whole.metrics(), whole.intervals())


@quick
@given(st.integers(0, 5000), st.integers(8, 300), st.integers(1, 8))
def test_processes_share_the_requests_in_whole_waves(count, concurrency, processes):
    slots = shares(concurrency, processes)
    split = request_shares(count, slots)
    assert (sum(slots), sum(split)) == (concurrency, count)
    assert all(0 <= share - count // concurrency * own <= own for share, own in zip(split, slots, strict=True))


def test_endless_kinds_of_failure_are_all_counted_in_little_space():
    tally = tally_of(request(failure=f"request {number} failed") for number in range(500))
    assert (tally.ended, len(tally.failures)) == (500, MAX_DISTINCT_FAILURES + 1)


@quick
@given(st.lists(st.floats(0, 1e4), min_size=2, max_size=50))
def test_percentiles_agree_with_the_standard_library(values):
    expected = statistics.quantiles(values, n=100, method="inclusive")
    assert [stats.percentile(sorted(values), share) for share in (0.5, 0.99)] == pytest.approx(expected[49::49])


@pytest.mark.parametrize("share", [0.5, 0.99])
def test_intervals_cover_the_true_percentile_about_95_times_in_100(share):
    generator = random.Random(1)
    low, high = stats.interval_ranks(1000, share)
    draws = (sorted(generator.random() for _ in range(1000)) for _ in range(500))
    assert 465 <= sum(draw[low] <= share <= draw[high] for draw in draws) <= 493


def test_interval_ranks_match_the_textbook_and_survive_tiny_samples():
    assert stats.interval_ranks(100, 0.5) == (39, 60)  # the 40th and 61st values
    assert stats.interval_ranks(1, 0.99) == (0, 0)
    assert stats.interval_ranks(50, 0.99)[1] == 49


def test_the_timeline_and_histogram_account_for_everything():
    requests = [request(start / 7, 0.1 + start / 100, start % 3) for start in range(40)]
    details = Findings(SPEC, Tally(), [tally_of(requests)], 1).details()
    mean_rate = statistics.mean(point["tokens_per_s"] for point in details["timeline"])
    assert mean_rate * details["duration_s"] == pytest.approx(40 * 11, rel=0.002)
    assert sum(details["ttft_histogram"]["counts"]) == 40
    assert len(details["ttft_histogram"]["edges_ms"]) == len(details["ttft_histogram"]["counts"]) + 1


@pytest.mark.parametrize(
    ("busy", "changes", "bottleneck"),
    [
        pytest.param(0.99, {}, False, id="busy but on time"),
        pytest.param(0.5, {"wait": 0.015, "ttft": 0.07, "doubt": 0.05}, False, id="scheduling noise"),
        pytest.param(0.5, {"wait": 0.06}, True, id="starved of CPU"),
        pytest.param(0.5, {"wait": 0.03, "decode": 0.01}, True, id="late for short requests"),
        pytest.param(0.1, {"ttft": 0.5, "doubt": 0.48}, True, id="frozen while first tokens came"),
        pytest.param(0.5, {"ttft": 5.0, "doubt": 0.2}, False, id="the server is slow whatever the lag"),
        pytest.param(0.99, {"wait": 0.015}, True, id="saturated and holding load back"),
        pytest.param(0.99, {"ttft": 0.07, "doubt": 0.05}, True, id="saturated and inflating TTFT"),
    ],
)
def test_the_generator_is_blamed_only_for_a_distorted_result(busy, changes, bottleneck):
    tally = tally_of([request(**{"ttft": 0.02, "decode": 0.25, **changes})] * 100)
    tally.busy_share, tally.cpu_s = busy, 1.0
    findings = Findings(SPEC, Tally(), [tally], 1)
    generator = findings.details()["generator"]
    assert generator["bottleneck"] is bottleneck
    assert ["was the bottleneck" in error for error in findings.errors()] == [True] * bottleneck
    assert any("unoffered" in note for note in findings.notes()) is (bool(changes) and not bottleneck)


@pytest.mark.parametrize(
    ("doubt", "ceiling", "status"), [(0.05, 200, "error"), (0.05, 150, "failed"), (0.02, 200, "failed")]
)
def test_a_latency_miss_that_the_generators_delay_explains_is_not_the_servers(doubt, ceiling, status):
    findings = Findings(SPEC, Tally(), [tally_of([request(ttft=0.21, doubt=doubt)] * 10)], 1)
    limit = {"name": "inference-ttft-p99", "value": f"<= {ceiling}"}
    [verdict] = judge([limit], findings.metrics, {}, details=findings.details())
    assert (findings.errors(), verdict["status"]) == ([], status)
    [warning] = judge([{**limit, "severity": "warning"}], findings.metrics, {}, details=findings.details())
    assert not blocks(warning)


@pytest.mark.parametrize(("floor_share", "status"), [(0.99, "passed"), (1.03, "error"), (1.10, "failed")])
def test_a_throughput_miss_that_unoffered_load_explains_is_not_the_servers(floor_share, status):
    findings = Findings(SPEC, Tally(), [tally_of([request(ttft=0.02, decode=0.25, wait=0.015)] * 10)], 1)
    limit = {"name": "inference-throughput", "value": f">= {floor_share * findings.metrics['inference-throughput']}"}
    assert judge([limit], findings.metrics, {}, details=findings.details())[0]["status"] == status


def test_the_ttft_interval_allows_for_the_generators_delay():
    figures = Figures(SPEC, [tally_of([request(ttft=0.21, doubt=0.03)] * 10)])
    assert figures.intervals()["inference-ttft-p99"] == pytest.approx([180, 210])
