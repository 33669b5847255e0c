import base64
import json

import pytest
from support.playbooks import run_playbook

FLOOR = {"name": "inference-throughput", "value": ">= 5000"}
SETTING = {"name": "inference-model", "value": "Qwen/Qwen3-0.6B"}
SLOW = {"inference-throughput": 4999}
CASES = {
    "violated": {"constraints": [FLOOR], "metrics": SLOW, "tolerance": ""},
    "tolerated": {"constraints": [SETTING, FLOOR], "metrics": SLOW, "tolerance": "10%"},
    "reported": {"constraints": [FLOOR], "metrics": {}, "fail_on_violation": False},
    "own": {"constraints": [{"name": "save-time", "value": "<= 1 min", "unit": "s"}], "metrics": {"save-time": "41.5"}},
    "empty": {"constraints": [], "metrics": SLOW, "fail_on_violation": False},
    "settings": {"constraints": [SETTING], "metrics": SLOW},
    "malformed": {"constraints": [{**FLOOR, "value": "=> 5"}], "metrics": SLOW, "fail_on_violation": False},
}


def task(name, arguments):
    return {"perfgate.gpu.constraint_eval": arguments, "register": name, "ignore_errors": True, "check_mode": True}


@pytest.fixture
def results(tmp_path):
    everything = ", ".join(f"'{name}': {name}" for name in CASES)
    save = {"ansible.builtin.debug": {"msg": "RESULTS {{ {" + everything + "} | to_json | b64encode }}"}}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [*map(task, CASES, CASES.values()), save]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    result = run_playbook(tmp_path / "play.yml")
    assert result.returncode == 0, result.stdout
    return json.loads(base64.b64decode(result.stdout.split("RESULTS ")[1].split('"')[0]))


def test_the_module_passes_only_what_was_measured_and_holds(results):
    outcomes = {name: (result["failed"], result.get("passed")) for name, result in results.items()}
    assert outcomes == {
        "violated": (True, False),
        "tolerated": (False, True),
        "reported": (False, False),
        "own": (False, True),
        "empty": (True, None),
        "settings": (True, None),
        "malformed": (True, None),
    }
    assert "inference-throughput is 4999 tokens/s, and must be >= 5000" in results["violated"]["msg"]
    tolerated = [(verdict["status"], verdict["limit"]) for verdict in results["tolerated"]["verdicts"]]
    assert tolerated == [("skipped", None), ("passed", 4500)]
