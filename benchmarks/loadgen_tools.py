"""Installs third-party programs, once, in the user's cache folder."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perfgate" / "interop"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL_FILES = ("config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """The folder `name`, filled by `build` unless an earlier call finished doing so."""
    folder, finished = CACHE / name, CACHE / f"{name}.finished"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (finished.exists() and folder.exists()):
            print(f"Installing {name} in {CACHE}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            finished.touch()
    return folder


def environment_with(*requirements: str) -> Path:
    """The bin folder of a virtual environment that holds the pinned requirements."""

    def build(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *requirements], check=True)

    return cached("_".join(requirements).replace("==", "-"), build) / "bin"


def small_model() -> Path:
    """A folder with the weights and tokenizer of a real chat model."""

    def build(folder: Path) -> None:
        download = [str(environment_with("huggingface_hub==0.36.0") / "hf"), "download", MODEL, *MODEL_FILES]
        subprocess.run([*download, "--local-dir", folder], check=True, stdout=subprocess.DEVNULL)

    return cached(MODEL.rpartition("/")[2], build)
