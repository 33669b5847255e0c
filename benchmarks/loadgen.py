"""Our load generator beside AIPerf: cost and accuracy at 16, 256 and 2,048 streams. Needs Linux and a C compiler.

Method. Each tool in turn loads a fresh loadgen_server.c on loopback: a true TTFT of 100 ms, a fixed gap between
tokens, one write per token, 128 tokens in and out, one warm-up wave, and token counts from the server. The tool and
the server share the machine's cores. Ours runs as in the load pod; AIPerf runs with telemetry off. One run per cell.

- CPU is user plus system time of the whole process tree from the first request on, over all tokens, warm-up included.
- Memory is the peak of the tree's proportional set size, sampled every second.
- Start is from launching the command to the arrival of its first request at the server.
- The server's own TTFT runs from the kernel's receipt of a request to the write of its first token.
- The ideal throughput is streams x 128 / (100 ms + 127 gaps). Each stream sends 8 measured requests, as it does by
  default. All streams start at once, as in AIPerf, so a shorter run falls further below the ideal.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen import pod
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.machine import allow_connections, usable_cpus
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.spec import LoadSpec
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.stats import percentile

from . import loadgen_aiperf
from .loadgen_usage import Tree

TTFT_MS = 100
TOKENS = 128
MODEL = "bench"
SAMPLE_S = 1.0


@dataclass(frozen=True)
class Load:
    streams: int
    requests: int
    gap_ms: float

    @property
    def ideal(self) -> float:
        return 1000 * self.streams * TOKENS / (TTFT_MS + (TOKENS - 1) * self.gap_ms)


LOADS = {load.streams: load for load in (Load(16, 128, 10), Load(256, 2048, 10), Load(2048, 16384, 40))}


@dataclass(frozen=True)
class Tool:
    name: str
    start: Callable[[str, Load, Path], Tree]
    metrics: Callable[[Tree, Path], dict[str, float]]


@dataclass(frozen=True)
class Cell:
    cpu_us_per_token: float
    memory_mb: float
    start_s: float
    ttft_p50_ms: float
    ttft_p99_ms: float
    server_p99_ms: float
    ttft_excess_ms: float
    throughput: float
    against_ideal: float


ROWS = {
    "cpu_us_per_token": ("CPU s per 1M tokens", ".1f"),
    "memory_mb": ("Peak memory, MB", ".0f"),
    "start_s": ("Start to first request, s", ".2f"),
    "ttft_p50_ms": ("TTFT p50, ms", ".1f"),
    "ttft_p99_ms": ("TTFT p99, ms", ".1f"),
    "server_p99_ms": ("The server's own TTFT p99, ms", ".1f"),
    "ttft_excess_ms": ("TTFT p99 above the server's own, ms", ".1f"),
    "throughput": ("Throughput, tokens/s", ",.0f"),
    "against_ideal": ("Throughput against the ideal", "+.1%"),
}
COSTS = ("cpu_us_per_token", "memory_mb", "start_s")


def start_ours(url: str, load: Load, folder: Path) -> Tree:
    spec = LoadSpec(url, MODEL, load.streams, load.requests, input_tokens=TOKENS, output_tokens=TOKENS)
    (folder / "spec.json").write_text(json.dumps(asdict(spec)))
    environment = {"PYTHONPATH": str(Path(pod.__file__).parents[1]), "PERFGATE_SPEC_FILE": str(folder / "spec.json")}
    return Tree([sys.executable, "-c", "from loadgen.pod import main; main()"], environment, folder)


def our_metrics(tree: Tree, folder: Path) -> dict[str, float]:
    result = json.loads(tree.output.read_text().partition(pod.RESULT_PREFIX)[2])
    for error in result["errors"]:
        print(f"  the result is an error: {error}", file=sys.stderr)
    return dict(result["metrics"])


def start_aiperf(url: str, load: Load, folder: Path) -> Tree:
    return Tree(loadgen_aiperf.command(url, MODEL, load.streams, load.requests, TOKENS, folder), {}, folder)


OURS = Tool("perfgate", start_ours, our_metrics)
AIPERF = Tool(f"AIPerf {loadgen_aiperf.VERSION}", start_aiperf, lambda _, folder: loadgen_aiperf.metrics(folder))


def measure(tool: Tool, load: Load, server_program: Path, folder: Path) -> Cell:
    print(f"{tool.name} at {load.streams} streams", file=sys.stderr, flush=True)
    command = [str(server_program), str(TTFT_MS), str(load.gap_ms)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            with contextlib.closing(tool.start(url, load, folder)) as tree:
                while tree.running() and not select.select([server.stdout], [], [], SAMPLE_S)[0]:
                    pass
                start_up_cpu_s, memory_mb = tree.cpu_so_far_s(), 0.0
                while tree.running():
                    memory_mb = max(memory_mb, tree.memory_mb())
                    time.sleep(SAMPLE_S)
        finally:
            server.terminate()
        log = server.stdout.read().splitlines()
    if tree.exit_code or len(log) <= load.requests:
        sys.exit(f"{tool.name} did not finish the load:\n{tree.output.read_text()[-3000:]}")
    metrics = tool.metrics(tree, folder)
    measured = sorted(tuple(map(float, line.split())) for line in log[1:])[-load.requests :]
    server_p99 = percentile(sorted(ttft for _, ttft in measured), 0.99)
    return Cell(
        cpu_us_per_token=1e6 * (tree.cpu_s - start_up_cpu_s) / ((load.requests + load.streams) * TOKENS),
        memory_mb=memory_mb,
        start_s=float(log[0]) - tree.started,
        ttft_p50_ms=metrics["inference-ttft-p50"],
        ttft_p99_ms=metrics["inference-ttft-p99"],
        server_p99_ms=server_p99,
        ttft_excess_ms=metrics["inference-ttft-p99"] - server_p99,
        throughput=metrics["inference-throughput"],
        against_ideal=metrics["inference-throughput"] / load.ideal - 1,
    )


def table(loads: list[Load], cells: dict[str, list[Cell]]) -> str:
    rows = [["", "Tool", *(f"{load.streams:,} streams" for load in loads)], ["---"] * (2 + len(loads))]
    for field, (title, style) in ROWS.items():
        values = {name: [getattr(cell, field) for cell in own] for name, own in cells.items()}
        for name, own in values.items():
            rows.append([title if name == OURS.name else "", name, *(format(value, style) for value in own)])
        if field in COSTS and AIPERF.name in values:
            pairs = zip(values[OURS.name], values[AIPERF.name], strict=True)
            rows.append(["", "ratio", *(f"1/{theirs / ours:.0f}" for ours, theirs in pairs)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--skip-aiperf", action="store_true", help="measure only our generator")
    parser.add_argument("--streams", type=int, nargs="+", choices=LOADS, default=list(LOADS))
    args = parser.parse_args()
    loads = [LOADS[streams] for streams in args.streams]
    allow_connections(2 * max(args.streams))
    with tempfile.TemporaryDirectory() as scratch:
        server = Path(scratch, "server")
        source = Path(__file__).with_name("loadgen_server.c")
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-Wall", "-o", server, source], check=True)
        cells = {
            tool.name: [measure(tool, load, server, Path(tempfile.mkdtemp(dir=scratch))) for load in loads]
            for tool in ([OURS] if args.skip_aiperf else [OURS, AIPERF])
        }
    print(f"Load generator, on {usable_cpus()} cores with Python {sys.version.split()[0]}\n\n{table(loads, cells)}")


if __name__ == "__main__":
    main()
