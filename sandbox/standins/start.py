"""How every stand-in workload starts, faults included."""

import os
import signal
import sys
import time

from .surroundings import own_faults

CREDENTIALS = ("NGC_API_KEY", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")
# Ends the allocation in a container that has no memory limit, before it can harm the host.
OOM_BOUND_MIB = 1024


def exit_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))


def log_secrets_if_asked() -> None:
    if own_faults().get("log_secrets"):
        for name in CREDENTIALS:
            if os.environ.get(name):
                print(f"DEBUG authenticating with {os.environ[name]} ({name})")


def start_workload() -> None:
    exit_on_sigterm()
    log_secrets_if_asked()
    faults = own_faults()
    if faults.get("crash_on_start"):
        sys.exit("RuntimeError: CUDA error: no CUDA-capable device is detected")
    if faults.get("oom"):
        print("loading weights into memory")
        held = [b"x" * (1 << 20) for _ in range(OOM_BOUND_MIB)]
        sys.exit(f"MemoryError: no memory limit ended this container after {len(held)} MiB")
    time.sleep(faults.get("start_delay", 0))


def sshd() -> None:
    start_workload()
    real = f"{os.path.dirname(sys.executable)}/sshd"
    os.execv(real, [real, *sys.argv[1:]])
