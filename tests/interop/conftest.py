"""Real servers that we did not write, on CPU. The first run downloads about 3.5 GB into the user's cache folder."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import rattler
from support.playbooks import ROOT, environment

from benchmarks.loadgen_tools import CACHE, cached, environment_with, small_model

DYNAMO = "ai-dynamo==1.2.1"
LLAMA_BUILD = "9222"
CONVERTER = ("gguf==0.17.1", "ml_dtypes==0.5.1", "numpy==2.2.6", "safetensors==0.5.3")
# Brings loopback up (SIOCSIFFLAGS, IFF_UP), then keeps the namespace alive until its input closes.
HOLD_NAMESPACE = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
print("up", flush=True)
sys.stdin.read()
"""


class Network:
    """Runs commands in a network namespace that has only loopback."""

    def __init__(self, pid):
        self.enter = ["nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials"]

    def run(self, *command):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run([*self.enter, *command], cwd=ROOT, env=environment(), timeout=600, **options)

    @contextlib.contextmanager
    def serve(self, log, *command, env=None):
        with log.open("w") as output:
            options = {"stdout": output, "stderr": output, "start_new_session": True}
            process = subprocess.Popen([*self.enter, *command], cwd=CACHE, env=environment(env), **options)
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(scope="session")
def network():
    """Dynamo's mocker listens on every address, and nothing here may reach a host outside."""
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-c", HOLD_NAMESPACE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"up\n", "these tests need Linux with user namespaces, or root"
        yield Network(holder.pid)


@pytest.fixture(scope="module")
def dynamo(network, tmp_path_factory):
    python, logs = environment_with(DYNAMO) / "python", tmp_path_factory.mktemp("dynamo")
    env = {
        "DYN_FILE_KV": str(tmp_path_factory.mktemp("discovery")),
        "DYN_TCP_RPC_HOST": "127.0.0.1",
        "DYN_TCP_RESPONSE_STREAM_HOST": "lo",
        "HF_HUB_OFFLINE": "1",
    }
    planes = ["--discovery-backend=file", "--request-plane=tcp", "--event-plane=zmq"]
    frontend = [python, "-m", "dynamo.frontend", "--http-host=127.0.0.1", "--http-port=8000", *planes]
    name = small_model().name  # the frontend looks for the tokenizer in a folder named as the model is
    mocker = [python, "-m", "dynamo.mocker", f"--model-path={small_model()}", f"--model-name={name}", *planes]
    # Slowed to a pace that AIPerf can follow on two cores. AIPerf repeats prompts, which a prefix cache would reward.
    mocker += ["--decode-speedup-ratio=0.15", "--no-enable-prefix-caching"]
    with network.serve(logs / "frontend.log", *frontend, env=env), network.serve(logs / "mocker.log", *mocker, env=env):
        yield SimpleNamespace(url="http://127.0.0.1:8000", model=name)


def install_llama(folder):
    async def install():
        packages = [f"llama.cpp =={LLAMA_BUILD} cpu*"]
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, show_progress=False)

    asyncio.run(install())


def convert_model(folder):
    folder.mkdir()
    converter = [environment_with(*CONVERTER) / "python", Path(__file__).with_name("write_gguf.py")]
    subprocess.run([*converter, small_model(), folder / "model.gguf"], check=True)


@pytest.fixture(scope="module")
def llama(network, tmp_path_factory):
    program = cached(f"llama.cpp-{LLAMA_BUILD}", install_llama) / "bin/llama-server"
    weights = cached(f"{small_model().name}-gguf", convert_model) / "model.gguf"
    options = "--alias smol --host 127.0.0.1 --port 8080 --ctx-size 1024 --parallel 2 --threads 1 --offline --no-ui"
    with network.serve(tmp_path_factory.mktemp("llama") / "server.log", program, "--model", weights, *options.split()):
        yield SimpleNamespace(url="http://127.0.0.1:8080/v1", model="smol")
