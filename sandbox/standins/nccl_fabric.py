"""Which transport NCCL would choose, and how fast it is."""

from collections.abc import Mapping

from .surroundings import Faults

SOCKET = "Socket"
# Bus bandwidth at large sizes, GB/s.
BANDWIDTH = {"AWS Libfabric": 420.0, "FasTrak": 340.0, "IB": 190.0, SOCKET: 4.0}
GB200_NETWORK_BANDWIDTH = 50.0
NVLINK_BANDWIDTH = 830.0


def choose_network(env: Mapping[str, str], hardware: str, faults: Faults) -> str:
    plugin = env.get("NCCL_NET_PLUGIN") != "none"
    asks_for_ib = env.get("NCCL_IB_DISABLE") == "0" or "NCCL_IB_HCA" in env
    if faults.get("nccl_sockets"):
        return SOCKET
    if plugin and env.get("FI_PROVIDER") == "efa":
        return "AWS Libfabric"
    if plugin and any(name.startswith("NCCL_FASTRAK_") for name in env):
        return "FasTrak"
    return "IB" if env.get("NCCL_IB_DISABLE") != "1" and (asks_for_ib or hardware == "infiniband") else SOCKET


def nvlink_clique(env: Mapping[str, str], clique: str, faults: Faults) -> str:
    """The multi-node NVLink domain that a rank can use, if any."""
    return "" if env.get("NCCL_MNNVL_ENABLE") == "0" or faults.get("nccl_sockets") else clique


def peak_bandwidth(network: str, product: str, all_on_nvlink: bool) -> float:
    if all_on_nvlink:
        return NVLINK_BANDWIDTH
    return min(BANDWIDTH[network], GB200_NETWORK_BANDWIDTH) if "GB200" in product else BANDWIDTH[network]
