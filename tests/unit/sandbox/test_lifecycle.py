import os

import pytest

from sandbox.__main__ import main
from sandbox.cache import cached
from sandbox.cluster import Sandbox
from sandbox.errors import SandboxError, wait_until
from sandbox.layout import Settings, State
from sandbox.processes import Processes


@pytest.fixture
def state(tmp_path):
    state = State(tmp_path / "state")
    state.create(Settings(True, 0, 0))
    return state


def test_down_ends_the_daemons_and_deletes_the_state(state):
    processes = Processes(state)
    processes.start("sleeper", ["sleep", "60"])
    pid = processes.pid("sleeper")
    Sandbox(state.root).down()
    assert not state.root.exists()
    with pytest.raises(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)


def test_a_reused_process_id_is_not_taken_for_the_daemon(state):
    (state.processes / "etcd").write_text(f'{{"pid": {os.getpid()}, "start": "1"}}')
    assert Processes(state).pid("etcd") is None


def test_a_dead_daemon_is_reported_with_its_last_words(state):
    processes = Processes(state)
    processes.start("etcd", ["sh", "-c", "echo disk is full"])
    wait_until("the daemon to end", lambda: not processes.pid("etcd"))
    with pytest.raises(SandboxError, match="etcd stopped:\ndisk is full"):
        processes.check_all_running()


def test_down_spares_a_folder_that_is_not_a_sandbox(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(SandboxError, match="not a sandbox's state folder"):
        Sandbox(tmp_path).down()
    assert (tmp_path / "thesis.txt").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"profile": "a100"}, "choose from h100-eks"), ({"nodes": 10}, "1 to 9 nodes"), ({"gpus": -1}, "0 to 64 GPUs")],
)
def test_up_refuses_what_it_cannot_build(tmp_path, options, message):
    with pytest.raises(SandboxError, match=message):
        Sandbox(tmp_path / "state").up(**options)


def test_without_root_up_says_why_in_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sys.argv", ["sandbox", "up", "--state", str(tmp_path / "state")])
    assert main() == 3
    assert capsys.readouterr().err == "error: the sandbox needs root to run containers\n"


def test_the_cache_builds_once_and_never_keeps_half_a_build(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def fail(folder):
        (folder / "half").touch()
        raise SandboxError("interrupted")

    with pytest.raises(SandboxError):
        cached("thing", b"1", fail)
    folder = cached("thing", b"1", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists()
    assert not (folder / "half").exists()
    assert cached("thing", b"1", fail) == folder
    assert cached("thing", b"2", lambda _: None) != folder
