"""nccl-tests' all_reduce_perf with no GPU. mpirun starts each rank; they meet over TCP and rank 0 prints the table."""

import json
import os
import socket
import sys
import time
from io import TextIOWrapper

from .nccl_fabric import SOCKET, choose_network, nvlink_clique, peak_bandwidth
from .surroundings import EXCHANGE, own_faults, own_namespace, own_node, read_text, write_text

LATENCY_US = 30
NOISE = 0.005
FLOOD_LINES = 400_000
UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
TABLE_HEAD = f"""#
#{"out-of-place":>74}{"in-place":>31}
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)"""


class Member:
    """One rank, as it describes itself to the others."""

    def __init__(self, line: str) -> None:
        self.line = line
        facts = json.loads(line)
        self.rank: int = facts["rank"]
        self.device: int = facts["device"]
        self.pid: int = facts["pid"]
        self.host: str = facts["host"]
        self.product: str = facts["product"]
        self.network: str = facts["network"]
        self.clique: str = facts["clique"]
        self.faults: dict[str, float] = facts["faults"]


def describe_self() -> Member:
    node, faults = own_node(), own_faults()
    facts = {
        "rank": int(os.environ.get("OMPI_COMM_WORLD_RANK", 0)),
        "device": int(os.environ.get("OMPI_COMM_WORLD_LOCAL_RANK", 0)),
        "pid": os.getpid(),
        "host": socket.gethostname().partition(".")[0],
        "product": node["product"].replace("-", " "),
        "network": choose_network(os.environ, node["network"], faults),
        "clique": nvlink_clique(os.environ, node["clique"], faults),
        "faults": faults,
    }
    return Member(json.dumps(facts) + "\n")


class Group:
    """The ranks, joined in a star round rank 0, which leaves its address in the exchange folder."""

    def __init__(self, rank: int, size: int) -> None:
        self._leads = rank == 0
        self._size = size
        self._peers: list[TextIOWrapper] = []
        launcher = os.environ.get("OMPI_MCA_orte_hnp_uri", "").replace("/", "")  # noqa: SIM112
        meeting = f"{EXCHANGE}/nccl-{own_namespace()}-{launcher}"
        if self._leads:
            with socket.create_server(("", 0), backlog=size) as listener:
                write_text(meeting, f"{socket.gethostbyname(socket.gethostname())} {listener.getsockname()[1]}")
                self._peers = [listener.accept()[0].makefile("rw") for _ in range(size - 1)]
            os.remove(meeting)
        else:
            while not (address := read_text(meeting).split()):
                time.sleep(0.05)
            leader = socket.socket()
            leader.connect((address[0], int(address[1])))
            self._peers = [leader.makefile("rw")]

    def all_gather(self, line: str = "\n") -> list[str]:
        if self._leads:
            lines = [line, *(self._receive(peer) for peer in self._peers)]
            self._send("".join(lines))
            return lines
        self._send(line)
        return [self._receive(self._peers[0]) for _ in range(self._size)]

    def _send(self, text: str) -> None:
        for peer in self._peers:
            peer.write(text)
            peer.flush()

    def _receive(self, peer: TextIOWrapper) -> str:
        if line := peer.readline():
            return line
        raise ConnectionResetError


class Sweep:
    """The options of the command line, and the table that they ask for."""

    def __init__(self, arguments: list[str]) -> None:
        options = dict(zip(arguments[::2], arguments[1::2], strict=True))
        self.first = self._bytes(options.get("-b", "32M"))
        self.last = self._bytes(options.get("-e", "32M"))
        self.factor = int(options.get("-f", 2))
        self.checked = options.get("-c", "1") != "0"

    @staticmethod
    def _bytes(text: str) -> int:
        unit = UNITS.get(text[-1].upper())
        return int(text[:-1]) * unit if unit else int(text)

    def sizes(self) -> list[int]:
        sizes = [self.first]
        while sizes[-1] < sizes[-1] * self.factor <= self.last:
            sizes.append(sizes[-1] * self.factor)
        return sizes

    def head(self, members: list[Member]) -> str:
        settings = (
            f"# nThread 1 nGpus 1 minBytes {self.first} maxBytes {self.last} step: {self.factor}(factor) "
            f"warmup iters: 5 iters: 20 agg iters: 1 validation: {int(self.checked)} graph: 0"
        )
        ranks = [
            f"#  Rank {m.rank:2} Group  0 Pid {m.pid:6} on {m.host:>10} device {m.device:2} "
            f"[0000:{0x53 + 0x11 * m.device:02x}:00] {m.product}"
            for m in members
        ]
        return "\n".join(["# Collective test starting: all_reduce_perf", settings, "#", "# Using devices", *ranks])

    def row(self, size: int, ranks: int, peak: float, wrong: int) -> tuple[str, float]:
        """The line, and its bus bandwidth."""
        bus_factor = 2 * (ranks - 1) / ranks
        noise = 1 + NOISE * (os.urandom(1)[0] / 128 - 1)
        micros = (LATENCY_US + size * bus_factor / peak / 1e3) * noise
        algbw = size / micros / 1e3
        cells = f"  {micros:7.{1 if micros < 1e4 else 0}f}  {algbw:6.2f}  {algbw * bus_factor:6.2f}"
        cells += f"  {wrong if self.checked else 'N/A':>5}"
        return f"{size:12}  {size // 4:12}     float     sum      -1{cells}{cells}", algbw * bus_factor


def say(text: str) -> None:
    """In one write, so that lines from two ranks do not mix."""
    sys.stdout.write(f"{text}\n")


def debug(me: Member, messages: list[str]) -> None:
    if os.environ.get("NCCL_DEBUG", "").upper() not in ("INFO", "TRACE"):
        return
    text = "\n".join(f"{me.host}:{me.pid}:{me.pid} [{me.device}] NCCL INFO {message}" for message in messages)
    if path := os.environ.get("NCCL_DEBUG_FILE"):
        with open(path.replace("%h", me.host).replace("%p", str(me.pid)), "a") as file:
            print(text, file=file)
    else:
        say(text)


def start_up_messages(me: Member, members: list[Member], network: str) -> list[str]:
    comm = f"comm 0x{0x55D0C0DE0000 + me.pid:x}"
    messages = [
        "NCCL version 2.27.7+cuda12.8",
        "NET/IB : No device found." if network != "IB" else "NET/IB : Using mlx5_0",
    ]
    messages.append(f"Using network {network}")
    if me.clique:
        clique = [member.rank for member in members if member.clique == me.clique]
        messages.append(f"MNNVL 1 cliqueId 7ffe cliqueSize {len(clique)} cliqueRank {clique.index(me.rank)}")
    if os.environ.get("NCCL_NVLS_ENABLE") != "0":
        messages.append(f"NVLS multicast support is available on dev {me.device}")
        messages.append(f"NVLS {comm} headRank {me.device} nHeads 8 buffSize 1048576 nvlsPerRankSize 33554432")
    return [*messages, f"{comm} rank {me.rank} nranks {len(members)} cudaDev {me.device} - Init COMPLETE"]


def print_table(sweep: Sweep, members: list[Member], network: str) -> tuple[float, int]:
    """Returns the average bandwidth and the count of wrong values. The worst node sets the pace."""

    def worst(fault: str, default: float = 0) -> float:
        return max(member.faults.get(fault, default) for member in members)

    on_nvlink = bool(members[0].clique) and len({member.clique for member in members}) == 1
    peak = peak_bandwidth(network, members[0].product, on_nvlink) / worst("slowdown", 1)
    sizes, bandwidths = sweep.sizes(), []
    wrong = 96 if sweep.checked and worst("nccl_wrong_values") else 0
    say(TABLE_HEAD)
    for size in sizes:
        midway = size == sizes[len(sizes) // 2]
        time.sleep(86400 if midway and worst("nccl_hang") else (worst("nccl_duration") or 0.5) / len(sizes))
        line, bandwidth = sweep.row(size, len(members), peak, wrong if midway else 0)
        bandwidths.append(bandwidth)
        say(line)
    return sum(bandwidths) / len(bandwidths), wrong


def run(me: Member, group: Group, sweep: Sweep) -> None:
    members = sorted(map(Member, group.all_gather(me.line)), key=lambda member: member.rank)
    network = me.network if len({member.network for member in members}) == 1 else SOCKET
    if me.rank == 0:
        say(sweep.head(members))
    group.all_gather()
    debug(me, start_up_messages(me, members, network))
    group.all_gather()
    average, wrong = print_table(sweep, members, network) if me.rank == 0 else (0, 0)
    group.all_gather()  # No footer unless every rank is still there.
    if me.rank == 0:
        say(f"# Out of bounds values : {'2 FAILED' if wrong else '0 OK'}\n# Avg bus bandwidth    : {average:g}\n#")
        say("# Collective test concluded: all_reduce_perf")
    group.all_gather()
    flood = FLOOD_LINES // len(members) if any(member.faults.get("nccl_flood") for member in members) else 0
    for _ in range(flood // 25):
        debug(me, ["NET/Plugin: closing a connection and releasing its registered buffers"] * 25)
    debug(me, [f"rank {me.rank} nranks {len(members)} cudaDev {me.device} - Destroy COMPLETE"])
    if wrong:
        say(f" .. {me.host} pid {me.pid}: Test failure common.cu:1189")
        sys.exit(1)


def main() -> None:
    me, sweep = describe_self(), Sweep(sys.argv[1:])
    try:
        run(me, Group(me.rank, int(os.environ.get("OMPI_COMM_WORLD_SIZE", 1))), sweep)
    except OSError:
        say(f"{me.host}: Test NCCL failure common.cu:1012 'remote process exited or there was a network error / '")
        sys.exit(3)
