import pytest

from sandbox.errors import SandboxError
from sandbox.faults import clear_faults, set_faults
from sandbox.standins.surroundings import read_faults


def test_a_fault_reaches_only_its_namespace_and_node(tmp_path):
    set_faults(tmp_path, "one", {"slowdown": 3}, "node2")
    assert read_faults(tmp_path, "one", "node2") == {"slowdown": 3}
    assert read_faults(tmp_path, "one", "node1") == {}
    assert read_faults(tmp_path, "two", "node2") == {}


def test_the_narrower_scope_wins(tmp_path):
    set_faults(tmp_path, "*", {"slowdown": 2, "stall": True}, None)
    set_faults(tmp_path, "one", {"slowdown": 3}, None)
    set_faults(tmp_path, "one", {"slowdown": 4}, "node2")
    assert read_faults(tmp_path, "two", "node2") == {"slowdown": 2, "stall": True}
    assert read_faults(tmp_path, "one", "node1") == {"slowdown": 3, "stall": True}
    assert read_faults(tmp_path, "one", "node2") == {"slowdown": 4, "stall": True}


def test_clearing_one_namespace_spares_the_others(tmp_path):
    set_faults(tmp_path, "one", {"oom": True}, "node1")
    set_faults(tmp_path, "one-more", {"oom": True}, None)
    clear_faults(tmp_path, "one")
    assert read_faults(tmp_path, "one", "node1") == {}
    assert read_faults(tmp_path, "one-more") == {"oom": True}
    clear_faults(tmp_path, "*")
    assert read_faults(tmp_path, "one-more") == {}


@pytest.mark.parametrize(
    ("namespace", "faults", "message"),
    [
        ("one", {"slowdwon": 2}, "unknown fault 'slowdwon'"),
        ("one", {"slowdown": "2"}, "takes a positive number"),
        ("one", {"slowdown": 0}, "takes a positive number"),
        ("one", {"start_delay": float("nan")}, "takes a positive number"),
        ("My Namespace", {"oom": True}, "not the name of a namespace"),
    ],
)
def test_a_mistaken_fault_is_refused(tmp_path, namespace, faults, message):
    with pytest.raises(SandboxError, match=message):
        set_faults(tmp_path, namespace, faults, None)
    assert not list(tmp_path.iterdir())
