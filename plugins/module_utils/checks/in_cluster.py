"""The course of a check in the cluster: vet, take nodes, run, leave."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ..cluster import permissions
from ..cluster.evidence import presentable
from ..cluster.inventory import read_gpu_nodes
from ..cluster.kinds import title
from ..cluster.lease import NODES_CLAIMED, claims
from ..cluster.nodes import GpuNode
from ..cluster.session import Session
from ..errors import GateError
from ..fleet.inference import InferenceFleet
from ..fleet.nccl import NcclFleet
from .benchmark import Benchmark, GpuBenchmark
from .inference import Inference
from .nccl import Nccl
from .placing import Placer
from .request import INFERENCE, Outcome, Request
from .service import RunningService


def measure_in_cluster(request: Request) -> Outcome:
    session, workload = Session(request), request.params["workload"]
    outcome = Outcome(runtime=workload["runtime"] if workload else "service")
    try:
        if not workload:
            _measure_service(RunningService(session), outcome)
        else:
            _measure_workload(Inference(session) if request.step.check == INFERENCE else Nccl(session), outcome)
    except GateError as error:
        outcome.errors.append(str(error))
    outcome.leftovers = session.leftovers
    outcome.evidence = request.step.evidence if session.evidence.is_dir() else None
    if session.kept:
        outcome.notes.append(
            f"The workload is kept, with its GPUs, for {session.variables.keep_for:g} s (gate_keep_for). "
            f"To end it sooner, delete Job {session.name} in {session.namespace}, or run the cleanup playbook."
        )
    return outcome


def _require_permissions(benchmark: Benchmark) -> None:
    session = benchmark.session
    permissions.require(session.client, session.namespace, [*permissions.EVERY_CHECK, *benchmark.permissions()])


def _measure_service(benchmark: RunningService, outcome: Outcome) -> None:
    _require_permissions(benchmark)
    benchmark.prepare()
    outcome.setup["gpus"] = benchmark.gpus
    if benchmark.request.host.check_mode:
        _preview(benchmark, [], outcome)
        return
    with benchmark.session.leased():
        _run_sample(benchmark, [], outcome)
    outcome.nodes = sorted({pod["spec"].get("nodeName", "") for pod in benchmark.servers} - {""})


def _measure_workload(benchmark: GpuBenchmark, outcome: Outcome) -> None:
    session, request = benchmark.session, benchmark.request
    _require_permissions(benchmark)
    nodes = read_gpu_nodes(session.client)
    if isinstance(benchmark, Nccl) and len(nodes) < 2:
        outcome.skip_reason = f"An all-reduce between nodes needs two GPU nodes, and the cluster has {len(nodes)}."
        request.say(f"skipped. {outcome.skip_reason}")
        return
    benchmark.prepare()
    fleet = (NcclFleet if isinstance(benchmark, Nccl) else InferenceFleet)(benchmark) if session.is_fleet else None
    placer = Placer(benchmark, nodes, fleet.choose if fleet else benchmark.choose)
    if request.host.check_mode:
        chosen = placer.pick(claims(session.client, session.namespace, NODES_CLAIMED))
        request.say(fleet.plan(chosen) if fleet else f"would use {_describe(chosen)}")
        _preview(benchmark, chosen[: fleet.nodes_per_trial] if fleet else chosen, outcome)
        return
    try:
        with session.leased():
            start = time.monotonic()
            if fleet:
                fleet.run(placer, outcome)
                return
            chosen = placer.claim()
            outcome.stages.append({"name": "queue", "seconds": round(time.monotonic() - start, 2)})
            outcome.setup, outcome.nodes = benchmark.setup(chosen), [node.name for node in chosen]
            left_out = {**placer.survey.unusable, **placer.survey.outside}
            outcome.left_out = [{"name": name, "reason": reason} for name, reason in left_out.items()]
            outcome.notes += [f"{name} was left out: it {why}." for name, why in placer.survey.short_of_nics.items()]
            request.say(f"using {_describe(chosen)}")
            _run_sample(benchmark, chosen, outcome)
    finally:
        benchmark.finish()


def _describe(nodes: Sequence[GpuNode]) -> str:
    return ", ".join(f"{node.name} ({node.free} of {node.offered} GPUs)" for node in nodes)


def _preview(benchmark: Benchmark, nodes: Sequence[GpuNode], outcome: Outcome) -> None:
    accepted = benchmark.session.dry_run(benchmark.manifests(benchmark.new_trial(nodes)))
    outcome.manifests = [presentable(item) for item in accepted]
    benchmark.request.say("the API server accepts" + "".join(f"\n  {title(item)}" for item in accepted))


def _run_sample(benchmark: Benchmark, nodes: Sequence[GpuNode], outcome: Outcome) -> None:
    trial = benchmark.new_trial(nodes)
    # A refusal should not wait for the end of a long download.
    benchmark.session.dry_run(benchmark.manifests(trial))
    benchmark.session.share()
    result = benchmark.run(trial)
    outcome.absorb(result.measurement)
    outcome.images = sorted(result.images)
    outcome.stages += [{"name": name, "seconds": round(seconds, 2)} for name, seconds in result.stages.items()]
