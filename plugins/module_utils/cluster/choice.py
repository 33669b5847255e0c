"""Which nodes a check may use, and which it takes. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import GateError, did_you_mean
from .kinds import Object
from .nodes import CLIQUE_LABEL, CORDON, GpuNode, is_shared, untolerated

# The taints that only say "this node has GPUs" or "this node is Arm". Any other may mean "keep out".
USUAL_TOLERATIONS = [
    {"key": "nvidia.com/gpu", "operator": "Exists"},
    {"key": "kubernetes.io/arch", "operator": "Exists"},
    {"key": "sku", "operator": "Equal", "value": "gpu"},
]
NAMED_AT_MOST = 8


class NoNodes(GateError):
    pass


@dataclass
class Scope:
    """The nodes that the user and the recipe ask for."""

    names: list[str] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    selector: dict[str, str] = field(default_factory=dict)
    tolerations: list[Object] = field(default_factory=list)
    # Tested even when cordoned, besides those in `names`.
    repaired: list[str] = field(default_factory=list)


@dataclass
class Needs:
    """What a fabric asks of its nodes."""

    resources: Mapping[str, int | str] = field(default_factory=dict)
    clique: bool = False


@dataclass
class Survey:
    usable: list[GpuNode] = field(default_factory=list)
    # Reasons by node name: left out as asked; in scope but not usable now; in scope and lacking hardware.
    outside: dict[str, str] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)
    short_of_gpus: dict[str, str] = field(default_factory=dict)
    short_of_nics: dict[str, str] = field(default_factory=dict)

    @property
    def unusable(self) -> dict[str, str]:
        return {**self.short_of_gpus, **self.short_of_nics, **self.unavailable}


def why_outside(node: GpuNode, scope: Scope) -> str:
    if scope.names and node.name not in scope.names:
        return "is not in gate_nodes"
    if not scope.selector.items() <= node.labels.items():
        return "does not match the node selector"
    return scope.excluded.get(node.name, "")


def survey(nodes: Sequence[GpuNode], scope: Scope, needs: Needs) -> Survey:
    known = {node.name for node in nodes}
    for name in scope.names:
        if name not in known:
            raise GateError(f"gate_nodes names '{name}', which is not a GPU node.{did_you_mean(name, known)}")
    most: dict[tuple[tuple[str, str], str], int] = defaultdict(int)
    for node in nodes:
        for resource in needs.resources:
            most[node.shape, resource] = max(most[node.shape, resource], node.amount(resource))
    result, named = Survey(), {*scope.names, *scope.repaired}
    for node in nodes:
        node.tolerations = [*USUAL_TOLERATIONS, *scope.tolerations]
        if node.name in named:
            node.tolerations.append({"key": CORDON, "operator": "Exists"})
        if reason := why_outside(node, scope):
            result.outside[node.name] = reason
        elif reason := _why_unavailable(node, node.name in named):
            result.unavailable[node.name] = reason
        elif node.shortage:
            result.short_of_gpus[node.name] = node.shortage
        elif reason := _nic_shortage(node, needs, most):
            result.short_of_nics[node.name] = reason
        elif reason := _why_unfit(node, needs):
            result.unavailable[node.name] = reason
        else:
            result.usable.append(node)
    return result


def _why_unavailable(node: GpuNode, named: bool) -> str:
    if not node.ready:
        return "is not ready"
    if node.cordoned and not named:
        return "is cordoned (name it in gate_nodes to test it)"
    if taint := untolerated(node):
        text = f"{taint['key']}={taint.get('value', '')}:{taint['effect']}"
        return f"has the untolerated taint {text} (add it to gate_tolerations)"
    return "shares its GPUs by time-slicing or MPS" if is_shared(node) else ""


def _nic_shortage(node: GpuNode, needs: Needs, most: Mapping[tuple[tuple[str, str], str], int]) -> str:
    for resource in needs.resources:
        if node.amount(resource) < most[node.shape, resource]:
            return f"offers {node.amount(resource)} {resource}, but its peers offer {most[node.shape, resource]}"
    return ""


def _why_unfit(node: GpuNode, needs: Needs) -> str:
    for resource, amount in needs.resources.items():
        if node.amount(resource) < (1 if amount == "all" else int(amount)):
            return f"offers {node.amount(resource)} {resource}, which the fabric needs; is its device plugin running?"
    return f"has no {CLIQUE_LABEL} label" if needs.clique and not node.labels.get(CLIQUE_LABEL) else ""


def group_of(node: GpuNode, needs: Needs) -> str:
    """Nodes of one group are alike and can reach each other over the fabric."""
    parts = [*node.shape, "DRA" if node.dra else ""]
    if needs.clique:
        parts.append(f"clique {node.labels.get(CLIQUE_LABEL)}")
    elif needs.resources:  # EFA and InfiniBand do not cross zones
        parts.append(node.labels.get("topology.kubernetes.io/zone", ""))
    return " ".join(filter(None, parts)) or "GPU nodes"


def why_busy(node: GpuNode) -> str:
    return f"is busy: other workloads hold {node.offered - node.free} of its {node.offered} GPUs"


def listing(reasons: Mapping[str, str]) -> str:
    lines = [f"\n  {name} {reason}" for name, reason in list(reasons.items())[:NAMED_AT_MOST]]
    more = len(reasons) - len(lines)
    return "".join(lines) + (f"\n  and {more} more" if more else "")


def freest_node(largest_first: Iterable[GpuNode], passed_over: Mapping[str, str]) -> GpuNode:
    best, busy = None, {}
    for node in largest_first:
        if best and best.free >= node.offered:
            break
        if node.free > (best.free if best else 0):
            best = node
        busy[node.name] = why_busy(node)
    if best is None:
        reasons = {**busy, **passed_over}
        raise NoNodes(f"No ready node has a free GPU:{listing(reasons)}" if reasons else "The cluster has no GPU node.")
    return best


def like_nodes(nodes: Iterable[GpuNode], count: int, needs: Needs, passed_over: Mapping[str, str]) -> list[GpuNode]:
    groups: dict[str, list[GpuNode]] = defaultdict(list)
    reasons = {}
    for node in nodes:
        if node.free < node.offered:
            reasons[node.name] = why_busy(node)
            continue
        group = group_of(node, needs)
        groups[group].append(node)
        if len(groups[group]) == count:
            return groups[group]
    free = {node.name: f"is free, in {group}" for group, members in groups.items() for node in members}
    raise NoNodes(
        f"The check needs {count} nodes that are ready, free and alike:{listing({**reasons, **passed_over, **free})}"
    )
