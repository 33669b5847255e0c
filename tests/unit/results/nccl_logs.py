"""Writes what nccl-tests prints, in its layouts old and new."""

import io

from ansible_collections.perfgate.gpu.plugins.module_utils.results.nccl import read_log
from ansible_collections.perfgate.gpu.plugins.module_utils.results.nccl_measurement import measure

PLAIN, NET, NVLS = "nccl-all-reduce-bw", "nccl-all-reduce-bw-net", "nccl-all-reduce-bw-nvls"
GIB = 1 << 30
# The peak is not at the largest size, and in-place is faster, so that reading the wrong cell shows.
CURVE = {1024: 0.03, GIB: 390.0, 8 * GIB: 375.0}
HEADER = "#   size   count   type   redop   root   time   algbw   busbw  #wrong   time   algbw   busbw  #wrong\n"
FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 255.01 \n#\n"


def debug(message, host="gpu-a"):
    return f"{host}:41:77 [0] NCCL INFO {message}\n"


def on_both_hosts(message):
    return debug(message) + debug(message, "gpu-b")


def devices(hosts=2, gpus=8):
    return "".join(
        f"#  Rank {rank:2} Group  0 Pid     41 on      gpu-{'abcd'[rank // gpus]} device  {rank % gpus} [0x1b] H100\n"
        for rank in range(hosts * gpus)
    )


def pieces(size, busbw, *, factor=1.875, wrong=("0", "0"), lead="float     sum      -1", extra=""):
    """A row, in the three pieces that nccl-tests prints."""
    halves = [
        f"  {size / (speed / factor or 1) / 1e3:7.1f}  {speed / factor:6.2f}  {speed:6.2f}  {fault:>6}{extra}"
        for speed, fault in zip((busbw, busbw * 1.02), wrong, strict=True)
    ]
    return [f"{size:12}  {size // 4:12}     {lead}", *halves]


def rows(curve=CURVE, **options):
    return "".join("".join(pieces(size, busbw, **options)) + "\n" for size, busbw in curve.items())


def log(*, program="", ranks=None, evidence=None, header=HEADER, table=None, footer=FOOTER, validation=1):
    return (
        (f"# Collective test starting: {program}\n" if program else "")
        + f"# nThread 1 nGpus 1 minBytes 1024 maxBytes {8 * GIB} step: 2(factor) iters: 20 validation: {validation}\n"
        + (devices() if ranks is None else ranks)
        + (on_both_hosts("Using network IB") if evidence is None else evidence)
        + header
        + (rows() if table is None else table)
        + footer
    )


def measured(text, check=PLAIN, **plan):
    return measure(read_log(io.BytesIO(text.encode())), check, **plan)
