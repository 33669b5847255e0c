"""Runs the real ansible-playbook as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
# The developer's own credentials and cluster must never reach a test.
PRIVATE = ("K8S_AUTH_", "KUBE", "NGC_", "HF_TOKEN", "PERFGATE_API_KEY", "ANSIBLE_")


def environment(extra=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(PRIVATE)}
    return {
        **inherited,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "KUBECONFIG": os.devnull,
        "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"),
        "ANSIBLE_NOCOLOR": "1",
        **(extra or {}),
    }


def start_playbook(playbook, variables=None, *flags, env=None, cwd=ROOT):
    command = [BIN / "ansible-playbook", playbook, "-e", json.dumps(variables or {}, default=str), *flags]
    return subprocess.Popen(
        command,
        cwd=cwd,
        env=environment(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, timeout=240):
    try:
        output, _ = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, output)


def run_playbook(playbook, variables=None, *flags, env=None, cwd=ROOT):
    return finish(start_playbook(playbook, variables, *flags, env=env, cwd=cwd))
