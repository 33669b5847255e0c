"""Judges a recipe's readiness constraints from the API server's version and the Node objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..errors import GateError, did_you_mean
from .facts import fact_satisfies, parse_fact_limit
from .judge import Verdict, new_verdict
from .node_facts import NODE_FACTS, Node, gpu_product, is_other_gpu

SERVER_VERSION = "K8s.server.version"
READABLE = (SERVER_VERSION, *NODE_FACTS)
_NODES_NAMED = 10


def readiness_constraints(recipe: Mapping[str, Any]) -> list[dict[str, Any]]:
    """aicr takes them from the top level and from a `readiness` phase."""
    phase = (recipe.get("validation") or {}).get("readiness") or {}
    return [*(recipe.get("constraints") or []), *(phase.get("constraints") or [])]


def judge_readiness(
    recipe: Mapping[str, Any], server_version: str, nodes: Sequence[Node], accelerators: Mapping[str, Any]
) -> list[Verdict]:
    verdicts = [_judge(constraint, server_version, nodes) for constraint in readiness_constraints(recipe)]
    accelerator = (recipe.get("criteria") or {}).get("accelerator", "any")
    labelled = [node for node in nodes if gpu_product(node)]
    if accelerator != "any" and labelled:
        verdicts.append(_judge_accelerator(accelerator, labelled, accelerators))
    return verdicts


def _judge(constraint: Mapping[str, Any], server_version: str, nodes: Sequence[Node]) -> Verdict:
    name = constraint["name"]
    verdict = {**new_verdict(constraint), "nodes": []}
    if name not in READABLE:
        return {**verdict, "reason": f"{name} cannot be read from the cluster.{did_you_mean(name, READABLE)}"}
    found = {server_version: []} if name == SERVER_VERSION else _group(nodes, NODE_FACTS[name])
    if not found:
        return {**verdict, "reason": f"{name} cannot be read: there is no GPU node in scope"}

    clauses = parse_fact_limit(verdict["expected"])
    unreadable: dict[str, list[str]] = {}
    violating: dict[str, list[str]] = {}
    for value, names in found.items():
        try:
            if not value:
                unreadable[value] = names
            elif not fact_satisfies(value, clauses):
                violating[value] = names
        except GateError:
            unreadable[value] = names
    offenders = {**violating, **unreadable}
    verdict.update(actual=", ".join(filter(None, offenders or found)) or None, operator=clauses[0].operator)
    if not offenders:
        return {**verdict, "status": "passed"}
    return {
        **verdict,
        "status": "error" if unreadable else "failed",
        "nodes": _names(offenders),
        "reason": f"{name} must be {verdict['expected']}, and is {_describe(offenders)}",
    }


def _judge_accelerator(accelerator: str, nodes: Sequence[Node], accelerators: Mapping[str, Any]) -> Verdict:
    others = _group([node for node in nodes if is_other_gpu(node, accelerator, accelerators)], gpu_product)
    return {
        **new_verdict({"name": "accelerator", "value": accelerator, "source": "criteria"}),
        "operator": "==",
        "actual": ", ".join(others or _group(nodes, gpu_product)),
        "status": "error" if others else "passed",
        "nodes": _names(others),
        "reason": f"The recipe is for {accelerator}, and the GPU is {_describe(others)}" if others else "",
    }


def _group(nodes: Sequence[Node], read: Callable[[Node], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[read(node)].append(node["metadata"]["name"])
    return dict(groups)


def _names(groups: Mapping[str, list[str]]) -> list[str]:
    return sorted(name for names in groups.values() for name in names)


def _describe(groups: Mapping[str, list[str]]) -> str:
    parts = []
    for value, names in groups.items():
        more = f" and {len(names) - _NODES_NAMED} more" if len(names) > _NODES_NAMED else ""
        place = f" on {', '.join(sorted(names)[:_NODES_NAMED])}{more}" if names else ""
        parts.append(f"{value or 'not reported'}{place}")
    return "; ".join(parts)
