import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.results import exports
from ansible_collections.perfgate.gpu.plugins.module_utils.results.saved import misfits, read_saved
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

CHECK = "inference-perf"
STATED = {"model": "org/m", "concurrency": 8, "input_tokens": 128, "output_tokens": 64}
BLOCKS = {
    "output_token_throughput": {"unit": "tokens/sec", "avg": 800.0},
    "time_to_first_token": {"unit": "ms", "p50": 40.0, "p99": 90.0},
    "inter_token_latency": {"unit": "us", "p50": 5000.0, "p99": 7000.0},
    "request_latency": {"unit": "sec", "p50": 0.5, "p99": None},
    "request_count": {"unit": "requests", "avg": 100.0},
    "output_sequence_length": {"unit": "tokens", "avg": 65.0},
}
AIPERF_CONFIG = {
    "endpoint": {"model_names": ["org/m"], "api_key": "sk-secret"},
    "input": {"prompt": {"input_tokens": {"mean": 128}, "output_tokens": {"mean": 64}}},
    "loadgen": {"concurrency": 8, "request_count": 100},
    "cli_command": "aiperf profile --api-key sk-secret",
}
AIPERF = {**BLOCKS, "error_summary": [], "input_config": AIPERF_CONFIG}
GENAI_CONFIG = {
    "model": ["org/m"],
    "concurrency": 8,
    "request_count": 100,
    "synthetic_input_tokens_mean": 128,
    "output_tokens_mean": 64,
    "header": ["Authorization: Bearer sk-secret"],
}
VLLM = {
    "model_id": "org/m",
    "num_prompts": 100,
    "max_concurrency": 8,
    "request_rate": "inf",
    "completed": 100,
    "total_input_tokens": 12700,
    "total_output_tokens": 6400,
    "output_throughput": 800.0,
    "median_ttft_ms": 40.0,
    "p99_ttft_ms": 90.0,
    "median_tpot_ms": 5.0,
    "p99_tpot_ms": 7.0,
    "p99_itl_ms": 30.0,
    "p50_e2el_ms": 500.0,
}
LAYOUTS = {
    "aiperf": AIPERF,
    "aiperf with records": {
        "records": {name.replace("time_to_first_token", "ttft"): block for name, block in BLOCKS.items()},
        "error_summary": [],
        "input_config": AIPERF_CONFIG,
    },
    "aiperf with phases": {
        **AIPERF,
        "input_config": {
            "models": {"items": [{"name": "org/m"}]},
            "datasets": [{"prompts": {"isl": {"mean": 128.0}, "osl": {"value": 64.0}}}],
            "phases": [{"name": "warmup", "concurrency": 1}, {"name": "profiling", "concurrency": 8, "requests": 100}],
        },
    },
    "genai-perf": {**BLOCKS, "input_config": GENAI_CONFIG},
    "genai-perf, nested": {
        **BLOCKS,
        "input_config": {
            "model_names": ["org/m"],
            "perf_analyzer": {"stimulus": {"concurrency": 8}, "measurement": {"mode": "request_count", "num": 100}},
            "input": {"synthetic_tokens": {"mean": 128}, "output_tokens": {"mean": 64}},
        },
    },
    "vllm": VLLM,
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, gpus=1, encoding="utf-8"):
        path = tmp_path / "export.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding=encoding)
        return read_saved(path, CHECK, gpus)

    return write_and_read


@pytest.mark.parametrize("document", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_metrics_in_our_units(read, document):
    result = read(document, gpus=4)
    assert result.metrics == {
        "inference-throughput": 800,
        "inference-throughput-per-gpu": 200,
        "inference-ttft-p50": 40,
        "inference-ttft-p99": 90,
        "inference-itl-p50": 5,
        "inference-itl-p99": 7,
        "inference-latency-p50": 500,
        "inference-error-rate": 0,
    }
    assert result.errors == misfits(CHECK, result.details, STATED) == []
    assert "sk-secret" not in repr(result)


@pytest.mark.parametrize("document", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("change", [{"model": "x"}, {"concurrency": 9}, {"input_tokens": 999}, {"output_tokens": 128}])
def test_another_model_or_load_is_a_misfit(read, document, change):
    assert len(misfits(CHECK, read(document).details, {**STATED, **change})) == 1


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({**VLLM, "max_concurrency": None}, "does not record it"),
        ({**VLLM, "request_rate": 2.0}, "paced at 2 requests/s"),
        ({**VLLM, "completed": 95, "failed": 0}, "5 of the 100"),
        ({**AIPERF, "output_sequence_length": {"avg": 20.0}}, "mean of 20"),
    ],
)
def test_a_load_that_was_not_really_applied_is_a_misfit(read, document, words):
    (misfit,) = misfits(CHECK, read(document).details, STATED)
    assert words in misfit


@pytest.mark.parametrize(
    ("document", "rate"),
    [
        ({**AIPERF, "error_request_count": {"avg": 25.0}}, 0.2),
        ({**AIPERF, "error_summary": [{"error_details": {"code": 401, "message": "sk-secret"}, "count": 100}]}, 0.5),
        ({**BLOCKS, "input_config": {"request_count": 125}}, 0.2),
        ({**VLLM, "completed": 99, "failed": 1}, 0.01),
        ({**VLLM, "completed": 50}, 0.5),
    ],
)
def test_failed_requests_make_the_error_rate(read, document, rate):
    result = read(document)
    assert result.metrics["inference-error-rate"] == rate
    assert "sk-secret" not in repr(result)


@pytest.mark.parametrize(
    "config", [{}, {"request_count": 0}, {"perf_analyzer": {"measurement": {"mode": "interval", "num": 10000}}}]
)
def test_with_no_way_to_count_failures_it_is_an_error(read, config):
    result = read({**BLOCKS, "input_config": config})
    assert "cannot show that no request failed" in result.errors[0]
    assert "inference-error-rate" not in result.metrics


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"error_request_count": {"avg": 9.0}}, "No request"),
        ({**VLLM, "completed": 0}, "No request"),
        ({**AIPERF, "was_cancelled": True}, "cancelled"),
    ],
)
def test_a_run_that_measured_nothing_whole_is_an_error(read, document, words):
    assert words in read(document).errors[0]


@pytest.mark.parametrize(
    "document",
    [
        {**VLLM, "p99_ttft_ms": 0.0},
        {**VLLM, "p99_ttft_ms": float("nan")},
        {**AIPERF, "time_to_first_token": None},
        {**BLOCKS, "input_config": {**GENAI_CONFIG, "streaming": False}},
    ],
)
def test_what_was_not_measured_is_absent(read, document):
    assert "inference-ttft-p99" not in read(document).metrics


@pytest.mark.parametrize("template", ["{}\n{}\n", "{}{}", "[{}, {}]"])
def test_of_several_runs_the_first_is_read_and_the_gate_refuses_it(read, template):
    result = read(template.format(json.dumps(VLLM, indent=1), json.dumps({**VLLM, "output_throughput": 1.0})))
    assert result.metrics["inference-throughput"] == 800
    assert "2 runs" in result.notes[0]
    assert "2 runs" in misfits(CHECK, result.details, {})[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(read, encoding):
    assert read(json.dumps(VLLM, indent=2).replace("\n", "\r\n"), encoding=encoding) == read(VLLM)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "not a benchmark's summary"),
        ({"metadata": {}, "metrics": {}}, "not a benchmark's summary"),
        ("Metric,avg\n", "line 1, column 1 is not JSON"),
        (json.dumps(VLLM) + '\n{"date"', "line 2"),
        ("[" * 200_000, "nested too deeply"),
        ({**VLLM, "p99_ttft_ms": "fast"}, "p99_ttft_ms must be a number"),
        ({**VLLM, "failed": -1}, "failed must be a number"),
        ({**AIPERF, "request_latency": {"unit": "ticks", "p50": 1}}, "unit 'ticks'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_the_cause(read, content, words):
    with pytest.raises(GateError, match=rf"export\.json: .*{words}"):
        read(content)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(exports, "MAX_BYTES", 1 << 20)
    with pytest.raises(GateError, match="larger than 1 MiB"):
        read(json.dumps(VLLM) + " " * (1 << 20))


@settings(
    derandomize=True,
    max_examples=100,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data(), junk=st.sampled_from([None, True, "x", -1, 0, 10**400, float("inf"), [], [None], {}, [{}]]))
def test_junk_in_any_field_is_read_or_refused_but_never_crashes(read, data, junk):
    document = place = json.loads(json.dumps(data.draw(st.sampled_from(list(LAYOUTS.values())))))
    while isinstance(place[key := data.draw(st.sampled_from(list(place)))], dict) and data.draw(st.booleans()):
        place = place[key]
    place[key] = junk
    try:
        result = read(document)
    except GateError:
        return
    json.dumps([result.metrics, result.details, misfits(CHECK, result.details, STATED)], allow_nan=False)
    assert result.errors or "inference-error-rate" in result.metrics
