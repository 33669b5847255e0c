"""The model server as both runtimes run it."""

from collections.abc import Callable

from .model_server import serve
from .surroundings import Faults

TTFT_MS = 20
ITL_MS = 8


def serve_model(port: int, model: str, faults: Callable[[], Faults]) -> None:
    serve("0.0.0.0", port, model, TTFT_MS, ITL_MS, faults)
