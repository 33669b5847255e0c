import json
import math

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.expression import OPERATORS
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.judge import blocks, judge
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.units import parse_duration, parse_share
from hypothesis import given, settings
from hypothesis import strategies as st
from support.recipes import NCCL, SHIPPED

SPECS = Registry.load(SHIPPED).metrics
RATE, TTFT, ERRORS, K8S = "inference-throughput", "inference-ttft-p99", "inference-error-rate", "K8s.server.version"
QUICK = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def verdict(name, value, actual, keys=None, **options):
    return judge([{"name": name, "value": value, **(keys or {})}], {name: actual}, SPECS, **options)[0]


@pytest.mark.parametrize(
    ("name", "value", "good", "bad"),
    [
        (RATE, ">= 5000", 5000, 4999.999),
        (RATE, ">5e3 tokens/s", 5001, 5000),
        (RATE, 5000, "5000.0", 5001),
        (RATE, "!= 0", 1, 0),
        (TTFT, "<= 0.2 s", 200, 200.001),
        (TTFT, "< 200ms", 199, 200),
        (TTFT, "<= 1.005 s", 1005, 1006),
        (TTFT, ">= 10, < 20", 10, 20),
        (TTFT, ">= 10 ms < 1 s", 999, 9),
        (NCCL, ">= 2400 Gb/s", 300, 299),
        (ERRORS, "<= 7%", 0.07, 0.071),
        ("conversion-rate", "> 0.25", 0.5, 0.2),
        ("GPU.smi.load", "> 0.25", 0.5, 0.2),
        ("driver-version", ">= 1.10", "1.10", "1.9"),
        ("kubelet", ">= 1.10", "v1.33.5", "v1.9.0"),
        ("network", "!= Socket", "IB", "Socket"),
        ("proven", True, True, False),
        (K8S, ">= 1.32.4", "v1.33.5-eks-3025e55", "v1.32.3-gke.1200"),
        (K8S, ">= 1.32, < 1.35", "v1.34.9+k3s1", "v1.35.0"),
        (K8S, "<= 1.32", "v1.32.9", "v1.33.0"),
        (K8S, "< 1.10", "1.9", "1.10"),
        ("OS.release.VERSION_ID", "24.10", "24.10", "24.1"),
        ("OS.kernel.release", ">= 6.8", "6.11.0-1024-aws", "6.6.56+"),
        ("OS.kernel.release", ">= 6.8.0-1024", "6.8.0-1024-aws", "6.8.0-999-aws"),
    ],
)
def test_a_limit_means_what_it_says(name, value, good, bad):
    assert [verdict(name, value, actual)["status"] for actual in (good, bad)] == ["passed", "failed"]


@pytest.mark.parametrize("name", [TTFT, "own-metric"])
@pytest.mark.parametrize("value", [">= 0", "<= 5", "!= 5"])
@pytest.mark.parametrize(
    "actual",
    [None, math.nan, math.inf, -math.inf, True, "NaN", "", "1 s", [1], 10**400],
    ids=lambda value: str(value)[:9],
)
def test_what_is_not_a_finite_number_satisfies_nothing_and_blocks_even_a_warning(name, value, actual):
    result = verdict(name, value, actual, {"severity": "warning"})
    assert (result["status"], blocks(result)) == ("error", True)
    json.dumps(result, allow_nan=False)


@pytest.mark.parametrize(
    ("name", "value", "actual", "reason"),
    [
        (TTFT, "<= 200", -1, "impossible"),
        ("inference-goodput", ">= 0.9", 50, "impossible"),
        (TTFT, "<= 5 GB/s", 1, "needs a unit of time"),
        (NCCL, ">= 5 gb/s", 9, "not a known unit"),
        (TTFT, "> 1, < 2 s", 500, "only one bound"),
        (TTFT, "> 5, < 3", 4, "no value can satisfy"),
        (TTFT, "<= 1e999", 4, "not a finite number"),
        (TTFT, "> 1 || < 9", 4, "not a comparison"),
        (TTFT, "> 1, 9", 4, "not a comparison"),
        (TTFT, "<=", 4, "lacks a value"),
        ("own", "<= 200ms", 1, "until"),
        ("own", ">= 5_000", "100", "neither"),
        ("own", ">= 5.000.000", 100, "is a number"),
        ("own", "!= off", math.nan, "not a finite number"),
        (K8S, "!= 1.33", "unknown", "not a version"),
        (K8S, "!= 1.33.x", "1.33.5", "wildcard"),
    ],
)
def test_what_cannot_be_judged_is_an_error(name, value, actual, reason):
    result = verdict(name, value, actual)
    assert result["status"] == "error"
    assert reason in result["reason"]


def test_the_unit_key():
    assert verdict(NCCL, ">= 2400", 300, {"unit": "Gb/s"})["limit"] == 300
    assert verdict("own", "<= 1 min", 60, {"unit": "s"})["limit"] == 60
    assert verdict("own", ">= 5", 6, {"unit": "req/s"})["unit"] == "req/s"
    assert verdict(NCCL, ">= 1 GB/s", 6, {"unit": "ms"})["status"] == "error"


@pytest.mark.parametrize(
    ("name", "value", "effective"),
    [
        (RATE, ">= 5000", ">= 2250"),
        (RATE, ">= 5000, < 9000", ">= 2250, < 9900"),
        (RATE, "== 5000", "== 5000"),
        (f"{RATE}-per-gpu", ">= 5000", ">= 4500"),
        (NCCL, ">= 300", ">= 270"),
        (TTFT, "<= 200", "<= 220"),
        (ERRORS, "<= 0", "<= 0"),
        ("own", ">= -10", ">= -11"),
        (K8S, ">= 1.32", ">= 1.32"),
    ],
)
def test_tolerance_and_scale_show_in_the_effective_limit(name, value, effective):
    result = verdict(name, value, None, tolerance=0.1, scale=0.5)
    assert (result["expected"], result["effective"]) == (value, effective)


@pytest.mark.parametrize("options", [{"tolerance": 1}, {"tolerance": math.nan}, {"scale": 0}, {"scale": math.nan}])
def test_slack_that_would_pass_anything_is_refused(options):
    with pytest.raises(GateError):
        verdict(RATE, ">= 5000", 1, **options)


def test_a_verdict_carries_what_a_reader_needs():
    keys = {"source": "site", "provisional": True, "remediation": "Call", "severity": "warning"}
    result = verdict(TTFT, "> 10, <= 200", 250, keys)
    assert {
        **keys,
        "limit": 200,
        "operator": "<=",
        "margin": -0.25,
        "unit": "ms",
        "better": "lower",
    }.items() <= result.items()
    assert result["reason"] == "inference-ttft-p99 is 250 ms, and must be > 10, <= 200 ms"
    assert (result["status"], blocks(result)) == ("failed", False)


def test_a_limit_inside_the_interval_is_inconclusive():
    details = {"intervals": {TTFT: [180, 230]}, "samples": 100}
    close = verdict(TTFT, "<= 200", 190, details=details)
    assert (close["status"], close["inconclusive"], close["samples"]) == ("passed", True, 100)
    assert "inconclusive" not in verdict(TTFT, "<= 300", 190, details=details)


@pytest.mark.parametrize(
    ("query", "value", "status"),
    [
        ("curve[?size == `2`].busbw", ">= 20", "passed"),
        ("min(curve[].busbw)", ">= 20", "failed"),
        ("metrics.picked", "== 99", "passed"),
        ("nccl_version", ">= 2.9", "passed"),
        ("transport.proven", "true", "passed"),
        ("transport.proven", ">= 1", "error"),
        ("curve[].busbw", ">= 1", "error"),
        ("absent", "!= 1", "error"),
        ("max(absent)", ">= 1", "error"),
        ("nosuch(curve)", ">= 1", "error"),
    ],
)
def test_a_query_picks_one_value(query, value, status):
    curve = [{"size": 1, "busbw": 10}, {"size": 2, "busbw": 20}]
    details = {"curve": curve, "transport": {"proven": True}, "nccl_version": "2.27.7"}
    assert verdict("picked", value, 99, {"query": query}, details=details)["status"] == status


@QUICK
@given(st.sampled_from(list(OPERATORS)), st.floats(0, 1e9), st.floats(0, 1e9))
def test_judging_agrees_with_arithmetic(sign, limit, actual):
    assert (verdict(RATE, f"{sign} {limit!r}", actual)["status"] == "passed") == OPERATORS[sign](actual, limit)


@QUICK
@given(st.text("<>=!, .019e-%msv", max_size=12), st.sampled_from([TTFT, K8S, "own"]))
def test_no_expression_passes_without_a_value_or_crashes_with_one(text, name):
    assert verdict(name, text, None)["status"] == "error"
    result = verdict(name, text, "1")
    assert bool(result["reason"]) == (result["status"] != "passed")


def test_shares_and_durations():
    assert [parse_share(text) for text in ("10%", " 10 % ", 0.1, "0")] == [0.1, 0.1, 0.1, 0]
    assert [parse_duration(text) for text in (90, "90", "10m", "1h30m", "1.5 h", "500ms")] == [
        90,
        90,
        600,
        5400,
        5400,
        0.5,
    ]


@pytest.mark.parametrize("text", ["10", "100%", "-1%", "nan", "5 ms", True, ""])
def test_bad_shares(text):
    with pytest.raises(GateError, match="not a share"):
        parse_share(text)


@pytest.mark.parametrize("text", ["0", "-5", "inf", "10x", "1h30", True, ""])
def test_bad_durations(text):
    with pytest.raises(GateError, match="not a duration"):
        parse_duration(text)
