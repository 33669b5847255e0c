"""Decides from NCCL's debug lines whether a run crossed the fabric that its check is about."""

from __future__ import annotations

from ..measurement import Measurement
from .nccl_run import Run

_SOCKET_PROVIDERS = {"tcp", "sockets", "udp"}
_HOW_TO_PROVE = "Run the test with NCCL_DEBUG=INFO and keep its debug lines."


def judge_transport(run: Run, check: str, result: Measurement, *, own_run: bool, rdma: bool) -> bool:
    """Adds what it finds to `result`, and returns whether the transport is proven to be the right one."""
    if check.endswith("-nvls"):
        return _judge_nvlink(run, result)
    network_only = check.endswith("-net")
    if network_only and _nvlink_joins_hosts(run):
        result.errors.append(
            f"Multi-node NVLink carried traffic (an MNNVL clique of {run.largest_clique} GPUs), so this run does not "
            "measure the network. Run the test with NCCL_MNNVL_ENABLE=0."
        )
        return False
    if _one_clique(run):
        return True
    sockets = _sockets(run)
    if sockets and (network_only or (rdma and run.spans_hosts is not False)):
        result.violations.append(
            f"NCCL fell back to TCP sockets ({sockets}) instead of the RDMA fabric. "
            "Check the RDMA devices and NCCL's network plugin on each node."
        )
        return False
    if not run.networks:
        unproven = f"The transport is unproven: the log has no 'NCCL INFO Using network' line. {_HOW_TO_PROVE}"
        (result.errors if own_run or network_only else result.notes).append(unproven)
        return False
    named, hosts = len(run.hosts_naming_a_network), len(run.ranks_by_host)
    if named < hosts and own_run:
        result.errors.append(f"The transport is unproven: only {named} of {hosts} hosts named their network.")
        return False
    if named < hosts:
        # Ranks on different networks cannot connect, so in an excerpt one line speaks for all.
        result.notes.append(f"Only {named} of {hosts} hosts name their network in this log.")
    return True


def _judge_nvlink(run: Run, result: Measurement) -> bool:
    if _one_clique(run):
        return True
    if run.smallest_clique is None:
        cause = (
            f"NCCL formed no MNNVL clique and named the network {', '.join(sorted(run.networks))}. "
            "Check IMEX and NCCL_MNNVL_ENABLE; plain NVLS lines show NVLink inside a node only."
            if run.networks
            else f"the log has no MNNVL clique line. {_HOW_TO_PROVE}"
        )
        result.errors.append(f"Multi-node NVLink is unproven: {cause}")
    elif run.ranks is None:
        result.errors.append("Multi-node NVLink is unproven: the log has no device list to hold the clique against.")
    else:
        result.violations.append(
            f"An MNNVL clique covers only {run.smallest_clique} of {run.ranks} ranks, "
            "so some traffic left multi-node NVLink for the network."
        )
    return False


def _one_clique(run: Run) -> bool:
    return run.smallest_clique is not None and run.ranks is not None and run.smallest_clique >= run.ranks


def _nvlink_joins_hosts(run: Run) -> bool:
    return run.largest_clique > max(run.ranks_by_host.values(), default=1)


def _sockets(run: Run) -> str:
    """The evidence that a rank used TCP; empty if there is none."""
    if any(name.lower() == "socket" for name in run.networks):
        return "'Using network Socket'"
    # The Libfabric plugin keeps its name when it finds no EFA device and settles for TCP.
    providers = sorted(run.providers & _SOCKET_PROVIDERS)
    if providers and any("Libfabric" in name or "OFI" in name for name in run.networks):
        return f"Libfabric selected the provider '{providers[0]}'"
    return ""
