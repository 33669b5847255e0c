"""gate_endpoint, through ansible-playbook, against the real Dynamo frontend and llama.cpp."""

import json
import sys

import pytest
from support.playbooks import BIN

from benchmarks import loadgen_aiperf

TEMPLATE_TOKENS = 30  # the model's chat template, which AIPerf leaves out of its input length
ASK = """
import json, sys, urllib.request
body = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "max_tokens": 10, "temperature": 0}
print(urllib.request.urlopen(sys.argv[1] + "/chat/completions", json.dumps(body).encode()).read().decode())
"""


@pytest.fixture
def validate(network, tmp_path):
    def validate(server, floor, **settings):
        entries = {"throughput": f">= {floor}", "model": server.model, **settings}
        constraints = [
            {"name": f"inference-{name.replace('_', '-')}", "value": str(value)} for name, value in entries.items()
        ]
        recipe = {
            "kind": "RecipeMetadata",
            "apiVersion": "perfgate.gpu/v1",
            "metadata": {"name": "interop"},
            "spec": {"validation": {"performance": {"checks": ["inference-perf"], "constraints": constraints}}},
        }
        (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
        variables = {"recipe": tmp_path / "recipe.yaml", "gate_endpoint": server.url, "gate_report_dir": tmp_path / "r"}
        variables["gate_timeout_first_reply"] = 90
        play = network.run(BIN / "ansible-playbook", "validate.yml", "-e", json.dumps(variables, default=str))
        assert (tmp_path / "r/report.json").exists(), play.stdout
        [check] = json.loads((tmp_path / "r/report.json").read_bytes())["checks"]
        assert (play.returncode == 0) == (check["status"] == "passed"), play.stdout
        return check

    return validate


def assert_measured(check, requests, input_tokens, output_tokens):
    assert check["status"] == "passed", check["reason"]
    assert check["details"]["requests"]["succeeded"] == requests
    tokens = {"counted_by": "usage", "output_mean": output_tokens, "input_mean": pytest.approx(input_tokens, abs=2)}
    assert check["details"]["tokens"] == tokens
    assert 0 < check["metrics"]["inference-ttft-p50"] < check["metrics"]["inference-latency-p50"]


def test_dynamo_passes_a_floor_that_it_clears(dynamo, validate):
    assert_measured(validate(dynamo, floor=10, concurrency_per_gpu=8, requests=16), 16, 128, 128)


def test_dynamo_fails_a_floor_that_it_misses(dynamo, validate):
    check = validate(dynamo, floor=1_000_000, concurrency_per_gpu=2, requests=4, output_tokens=16)
    assert check["status"] == "failed"
    assert [each["name"] for each in check["constraints"] if each["status"] == "failed"] == ["inference-throughput"]


@pytest.mark.parametrize(("concurrency", "requests"), [(1, 6), (8, 48)])
def test_aiperf_agrees_on_dynamo(dynamo, validate, network, tmp_path, concurrency, requests):
    load = {"concurrency_per_gpu": concurrency, "requests": requests, "input_tokens": 128 + TEMPLATE_TOKENS}
    ours = validate(dynamo, floor=10, **load)["metrics"]
    aiperf = network.run(*loadgen_aiperf.command(dynamo.url, dynamo.model, concurrency, requests, 128, tmp_path / "a"))
    assert aiperf.returncode == 0, aiperf.stdout
    theirs = loadgen_aiperf.metrics(tmp_path / "a")
    for name, value in theirs.items():
        print(f"{name}: perfgate {ours[name]:.1f}, AIPerf {value:.1f}")
    assert ours["inference-throughput"] == pytest.approx(theirs["inference-throughput"], rel=0.03)
    if concurrency == 1:  # with more, TTFT depends on where each tool's requests fall in the mocker's steps
        assert ours["inference-ttft-p50"] == pytest.approx(theirs["inference-ttft-p50"], rel=0.05, abs=5)


def test_llama_cpp_with_a_real_model(llama, validate, network):
    load = {"concurrency_per_gpu": 2, "requests": 4, "input_tokens": 64, "output_tokens": 8}
    assert_measured(validate(llama, floor=0.1, **load), 4, 64, 8)
    assert "Paris" in network.run(sys.executable, "-c", ASK, llama.url).stdout


def test_llama_cpp_is_not_taken_for_the_model_that_the_recipe_names(llama, validate):
    check = validate(llama, floor=0.1, model="Qwen/Qwen3-8B")
    assert check["status"] == "error"
    assert "does not serve the model 'Qwen/Qwen3-8B'; it serves smol" in check["reason"]
