"""Fake model downloads, in the layout of the Hugging Face cache."""

import os
import sys
import time

from .start import exit_on_sigterm, log_secrets_if_asked
from .surroundings import own_faults, write_text

COMMIT = "c1899de289a04d12100db370d81485cdf75e47ca"
WEIGHTS = "model.safetensors"


def snapshot_folder(cache: str, model: str) -> str:
    return f"{cache}/hub/models--{model.replace('/', '--')}/snapshots/{COMMIT}"


def is_complete(folder: str) -> bool:
    return os.path.exists(f"{folder}/{WEIGHTS}")


def fetch(cache: str, model: str) -> str:
    """The weights come last, so an interrupted download leaves a folder that is there but is no use."""
    folder = snapshot_folder(cache, model)
    if is_complete(folder):
        print(f"using the cached model {model} in {cache}")
        return folder
    print(f"downloading the model {model} to {cache}")
    os.makedirs(folder, exist_ok=True)
    write_text(f"{folder}/config.json", "{}")
    faults = own_faults()
    time.sleep(faults.get("download_delay", 0))
    if faults.get("download_fails"):
        sys.exit(f"HTTPError: 403 Forbidden: access to the model {model} is restricted")
    write_text(f"{folder}/{WEIGHTS}", model)
    return folder


def fetch_from_hub(model: str) -> str:
    cache = os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface")
    if os.environ.get("HF_HUB_OFFLINE") == "1" and not is_complete(snapshot_folder(cache, model)):
        sys.exit(f"LocalEntryNotFoundError: {model} is not in {cache}, and outgoing traffic has been disabled")
    return fetch(cache, model)


def snapshot_download(repo_id: str, revision: str | None = None) -> str:
    """As huggingface_hub's. Every revision is the same model."""
    exit_on_sigterm()
    log_secrets_if_asked()
    return fetch_from_hub(repo_id)
