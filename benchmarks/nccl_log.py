"""Times the nccl-tests reader on 200 MB logs, each in a process of its own so that its peak memory is its own."""

from __future__ import annotations

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ansible_collections.perfgate.gpu.plugins.module_utils.results.saved import read_saved

CHECK = "nccl-all-reduce-bw-net"
LOG_BYTES = 200_000_000
MOST_SECONDS = 5
MOST_MEGABYTES = 100
BUSBW = 480.0
SIZES = [1 << power for power in range(10, 35)]

DEBUG_MESSAGES = (
    "Channel 03/0 : 8[0] -> 0[0] [receive] via NET/AWS Libfabric/0/GDRDMA",
    "AllReduce: opCount 1f sendbuff 0x7f2a00000000 recvbuff 0x7f2600000000 count 4096 datatype 7 op 0 root 0",
    "Trees [0] 1/8/-1->0->-1 [1] -1/-1/-1->0->7",
    "16384 Bytes -> Algo 0 proto 0 time 25.229528",
    "Channel 00/16 :    0   7   6   5   4   3   2   1   8  15  14  13  12  11  10   9",
    "Connected all rings",
)
DEBUG = "".join(f"worker-1:37:65 [7] NCCL INFO {message}\n" for message in DEBUG_MESSAGES)
# What lies between the rows.
FILLERS = {
    "debug lines": DEBUG,
    "debug lines behind mpirun's tags": "".join(f"[1,15]<stdout>:{line}\n" for line in DEBUG.splitlines()),
    "debug lines behind padded Slurm labels, CRLF": "".join(f"  15: {line}\r\n" for line in DEBUG.splitlines()),
    "8 MB lines": "1 " * 500,
}


def write_log(path: Path, filler: str) -> None:
    between_rows = filler * (LOG_BYTES // len(SIZES) // len(filler) + 1)
    with path.open("w", newline="") as log:
        for rank in range(16):
            log.write(f"#  Rank {rank:2} Group  0 Pid     25 on worker-{rank // 8} device  {rank % 8} [0x53] H100\n")
        for host in range(2):
            log.write(f"worker-{host}:25:66 [0] NCCL INFO Using network AWS Libfabric\n")
        log.write("#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n")
        for size in SIZES:
            half = f"  {size / 256e3:7.1f}  256.00  {BUSBW:6.2f}       0"
            log.write(f"{between_rows}\n{size:12}  {size // 4:12}     float     sum      -1{half}{half}\n")
        log.write("# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 480\n")


def read(path: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and the process's peak megabytes."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = read_saved(path, CHECK)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    if result.errors or result.metrics != {CHECK: BUSBW} or len(result.details["curve"]) != len(SIZES):
        raise AssertionError(f"misread: {result}")
    return wall, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main() -> int:
    print("| 200 MB of | Wall s | CPU s | Peak MB |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "all_reduce.log"
        for name, filler in FILLERS.items():
            write_log(path, filler)
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
                wall, cpu, peak = pool.submit(read, path).result()
            print(f"| {name} | {wall:.2f} | {cpu:.2f} | {peak:.0f} |", flush=True)
            missed |= cpu > MOST_SECONDS or peak > MOST_MEGABYTES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
