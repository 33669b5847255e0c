"""The two commands of a NIM image."""

import os
import sys

from .models import fetch, is_complete, snapshot_folder
from .start import exit_on_sigterm, log_secrets_if_asked, start_workload
from .surroundings import own_faults


def _fetch_model() -> str:
    source = os.environ.get("NIM_MODEL_NAME") or sys.exit("ValueError: NIM_MODEL_NAME must name a model")
    model = source.removeprefix("hf://")
    from_ngc = model == source
    cache = f"{os.environ['NIM_CACHE_PATH']}/{'ngc' if from_ngc else 'huggingface'}"
    if from_ngc and not os.environ.get("NGC_API_KEY") and not is_complete(snapshot_folder(cache, model)):
        sys.exit("Error: the download from NGC needs NGC_API_KEY")
    fetch(cache, model)
    return model


def download_to_cache() -> None:
    exit_on_sigterm()
    log_secrets_if_asked()
    _fetch_model()


def main() -> None:
    from .serving import serve_model  # A download has no need of asyncio.

    start_workload()
    model = _fetch_model()
    port = int(os.environ.get("NIM_SERVER_PORT", 8000))
    serve_model(port, os.environ.get("NIM_SERVED_MODEL_NAME") or model, own_faults)
