"""`make demo`: the shipped NIM recipe on a sandbox or, where none can start, on a stand-in server on loopback."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from .cluster import Sandbox
from .errors import SandboxError

ROOT = Path(__file__).parents[1]
RECIPE = "h100-eks-ubuntu-inference-nim"


def validate(*variables: str) -> int:
    # The user's own credentials and cluster stay out of the demo.
    private = ("K8S_AUTH_", "HF_TOKEN", "PERFGATE_API_KEY")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(private)}
    command = [str(Path(sys.executable).with_name("ansible-playbook")), "validate.yml"]
    for variable in (f"recipe={RECIPE}", *variables):
        command += ["-e", variable]
    return subprocess.call(command, cwd=ROOT, env={**environment, "NGC_API_KEY": "a-key-for-the-stand-in"})


def on_sandbox() -> int:
    with tempfile.TemporaryDirectory(prefix="perfgate-demo-") as folder:
        sandbox = Sandbox(Path(folder, "state"))
        print("Starting a two-node Kubernetes with simulated H100s.", flush=True)
        sandbox.up("h100-eks", nodes=2)
        try:
            return validate(f"kubeconfig={sandbox.kubeconfig}")
        finally:
            sandbox.down()


def on_loopback() -> int:
    script = str(ROOT / "sandbox/standins/model_server.py")
    command = [sys.executable, script, "--host=127.0.0.1", "--port=0", "--model=stand-in"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            port = server.stdout.readline().split()[-1]
            return validate(f"gate_endpoint=http://127.0.0.1:{port}", "gate_gpus=8")
        finally:
            server.terminate()


def main() -> int:
    # As an exception, so that the sandbox is taken down.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = on_sandbox()
    except SandboxError as error:
        reason = str(error).partition("\n")[0]
        print(f"No sandbox here ({reason}), so the demo measures a stand-in server on loopback.", flush=True)
        status = on_loopback()
    print("These numbers are simulated: a stand-in with fixed timing answered, and no GPU was used.")
    return status


if __name__ == "__main__":
    sys.exit(main())
