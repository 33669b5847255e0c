import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.results.nccl import read_log
from ansible_collections.perfgate.gpu.plugins.module_utils.results.nccl_measurement import measure
from ansible_collections.perfgate.gpu.plugins.module_utils.results.saved import misfits, read_saved
from unit.results.nccl_logs import NET, NVLS, PLAIN, log

# What the gate makes of each real log under the plain, -net and -nvls checks, before any limit. Others are errors.
GATE_OUTCOMES = {
    "01": ("valid", "valid", "error"),
    "02": ("valid", "valid", "error"),
    "06": ("valid", "error", "error"),
    "08": ("valid", "error", "error"),
    "13": ("valid", "error", "error"),
    "14": ("failed", "error", "error"),
    "15": ("valid", "error", "error"),
    "16": ("valid", "error", "valid"),
}


def expectations(folder):
    return [(folder / name, expected) for name, expected in json.loads((folder / "expected.json").read_text()).items()]


@pytest.mark.parametrize(
    ("name", "check", "words"),
    [
        ("absent.log", PLAIN, "absent.log: cannot read .* No such file"),
        (".", PLAIN, "not a file"),
        ("export.json", NET, "export.json: .* nccl-tests"),
        ("run.log", "inference-perf", "run.log: line 1, column 1 is not JSON"),
        ("run.log", "nccl-allreduce-bw", "Did you mean 'nccl-all-reduce-bw'"),
    ],
)
def test_the_wrong_file_is_a_clear_error(tmp_path, name, check, words):
    (tmp_path / "export.json").write_text('{"completed": 1}')
    (tmp_path / "run.log").write_text(log())
    with pytest.raises(GateError, match=words):
        read_saved(tmp_path / name, check)


def test_the_check_names_the_metric(tmp_path):
    (tmp_path / "run.log").write_text(log())
    assert read_saved(tmp_path / "run.log", NET).metrics == {NET: 375.0}


def test_real_logs_read_as_expected(shared_data):
    for path, expected in expectations(shared_data / "nccl-logs"):
        parsed = read_log(path.read_bytes().splitlines())
        result = measure(parsed, PLAIN)
        if not expected["complete"]:
            assert result.errors and not result.metrics, path.name
            continue
        actual = {
            "ranks": result.details["load"].get("ranks"),
            "largest_size_bytes": result.details["load"]["size_bytes"],
            "busbw_out_of_place_at_largest": result.metrics[PLAIN],
            "busbw_in_place_at_largest": result.details["curve"][-1]["busbw_in_place"],
            "avg_busbw": result.details["avg_busbw"],
            "wrong_count": result.details["wrong"],
        }
        assert actual == {name: expected[name] for name in actual}, path.name
        named = [line for line in expected["transport_evidence"] or [] if line.startswith("Using network ")]
        assert [f"Using network {name}" for name in result.details["transport"]["networks"]] == named, path.name


def test_real_logs_under_each_check(shared_data):
    def outcome(path, check):
        try:
            result = read_saved(path, check)
        except GateError:
            return "error"
        if result.errors or misfits(check, result.details, {}):
            return "error"
        return "failed" if result.violations else "valid"

    for path, _ in expectations(shared_data / "nccl-logs"):
        outcomes = tuple(outcome(path, check) for check in (PLAIN, NET, NVLS))
        assert outcomes == GATE_OUTCOMES.get(path.name[:2], ("error",) * 3), path.name


def test_real_exports_read_as_expected(shared_data):
    for path, expected in expectations(shared_data / "bench-results"):
        result = read_saved(path, "inference-perf")
        requests = result.details["requests"]
        assert result.errors == [], path.name
        assert result.details["tool"].split()[0] == expected["tool"].split()[0]
        assert result.metrics["inference-throughput"] == expected["output_tokens_per_s"]
        assert result.metrics["inference-ttft-p99"] == expected["ttft_p99_ms"]
        assert requests["succeeded"] == expected["successful_requests"]
        assert requests["sent"] == result.details["load"]["requests"]
        assert expected["failed_requests"] in (None, requests["failed"])
