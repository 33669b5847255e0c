"""Decides what a run will do. Whatever can be found wrong without deploying is found here."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path

from ..checks.request import INFERENCE, Data, Outcome, Step
from ..errors import GateError, did_you_mean
from ..host import Host
from ..recipe.gates import Gate, Gates, plan_gates
from ..recipe.registry import Registry
from ..recipe.resolve import resolve
from ..report.stored import REPORT_FILE, is_report, load_report
from ..variables import Variables
from ..verdict.judge import blocks, new_verdict
from ..verdict.readiness import readiness_constraints
from .conclusion import publish, record
from .saved import saved_outcome
from .settings import ANY_CHECK, read_variables
from .state import Run, new_run

ENDPOINT_ROLE = "perfgate.gpu.endpoint_perf"


def plan(params: Data, host: Host) -> Data:
    variables, problems = read_variables(params["variables"])
    run = new_run(variables.report_dir)
    _refuse_to_overwrite_inputs(variables, Path(run.report_dir))
    run.mode = next((name for name in ("results", "endpoint", "service") if getattr(variables, name)), "cluster")
    run.enforce = params["enforce"]
    run.variables = {**asdict(variables), "endpoint": ""}  # a URL can hold a password
    run.problems = [*params["problems"], *problems]
    if not host.check_mode:
        run.save()
        # From here on, a run that is killed leaves a report that says so, and never an earlier run's verdict.
        publish(run)
    steps: list[Step] = []
    try:
        if not run.problems:
            steps = Planner(run, variables, params, host).steps()
    except GateError as error:
        run.problems.append(str(error))
    for step in steps:
        host.say(f"{step.check}: planned, by {step.role}")
    if not host.check_mode:
        record(run)
    handle = {"run_id": run.run_id, "report_dir": run.report_dir}
    return {"steps": [asdict(step) for step in steps], "run": asdict(run) if host.check_mode else handle}


def _refuse_to_overwrite_inputs(variables: Variables, report_dir: Path) -> None:
    inputs = {"gate_baseline": [variables.baseline], "gate_rerun": [variables.rerun]}
    for name, paths in {**inputs, "gate_results": list(variables.results.values())}.items():
        for path in filter(None, paths):
            if Path(path).expanduser().resolve() in (report_dir.resolve(), (report_dir / REPORT_FILE).resolve()):
                raise GateError(f"This run would overwrite {path}, which {name} names. Choose another gate_report_dir.")


class Planner:
    def __init__(self, run: Run, variables: Variables, params: Data, host: Host) -> None:
        self._run, self._variables, self._params = run, variables, params
        if params["recipe"] in (None, "", {}):
            raise GateError("Name a recipe with -e recipe=NAME. The playbook perfgate.gpu.resolve lists them.")
        self._registry = Registry.load(host.shipped, variables.runtimes, variables.fabrics)
        run.recipe = resolve(params["recipe"], host.shipped, variables.catalog or None, variables.recipe_paths)
        self._gates: Gates = plan_gates(run.recipe, self._registry, deploys=run.mode == "cluster")
        run.specs, run.gates = self._registry.metrics, [asdict(gate) for gate in self._gates.gates]
        run.floor_applies, run.phases_not_run = self._gates.floor_applies, self._gates.phases_not_run
        run.readiness = [
            {**new_verdict(constraint), "status": "not evaluated"} for constraint in readiness_constraints(run.recipe)
        ]
        if variables.baseline:
            run.baseline = load_report(variables.baseline)

    def steps(self) -> list[Step]:
        run = self._run
        run.problems += [*self._gates.problems, *self._unmatched_requests()]
        earlier = load_report(self._variables.rerun) if self._variables.rerun else None
        steps = []
        for gate in self._gates.gates:
            try:
                outcome = self._settled(gate)
            except GateError as error:
                outcome = Outcome(errors=[str(error)])
            if outcome:
                run.outcomes[gate.check] = asdict(outcome)
            else:
                steps.append(self._step(gate, earlier))
        if run.problems:
            return []
        other_gpus = self._read_cluster(bool(steps)) if run.mode in ("cluster", "service") else {}
        if any(map(blocks, run.readiness)):
            return []
        return [replace(step, other_gpus=other_gpus, last=step is steps[-1]) for step in steps]

    def _unmatched_requests(self) -> list[str]:
        checks, variables = [gate.check for gate in self._gates.gates], self._variables
        named = {"gate_skip": variables.skip, "gate_results": [name for name in variables.results if name != ANY_CHECK]}
        problems = [
            f"{variable} names '{name}', which is not a check of this recipe.{did_you_mean(name, checks)}"
            for variable, names in named.items()
            for name in names
            if name not in checks
        ]
        if self._run.mode in ("endpoint", "service") and INFERENCE not in checks:
            problems.append(f"The recipe has no {INFERENCE} check, so gate_{self._run.mode} would measure nothing.")
        unnamed = variables.results.get(ANY_CHECK)
        if unnamed and not checks:
            problems.append("The recipe has no check, so gate_results would judge nothing.")
        elif unnamed and len(set(checks) - set(variables.skip)) > 1 and not is_report(unnamed):
            problems.append(f"The recipe has several checks ({', '.join(checks)}); give gate_results a file for each.")
        return problems

    def _settled(self, gate: Gate) -> Outcome | None:
        """The outcome of a check that needs no role to run."""
        variables = self._variables
        if gate.check in variables.skip:
            return Outcome(skip_reason="Skipped on request (gate_skip).")
        if gate.problem:
            raise GateError(gate.problem)
        if self._run.mode == "results":
            accelerator = self._run.recipe["criteria"].get("accelerator", "any")
            return saved_outcome(gate, variables.results, variables.gpus, accelerator, self._registry.accelerators)
        if self._run.mode != "cluster" and gate.check != INFERENCE:
            raise GateError(f"It cannot run under gate_{self._run.mode}. To leave it out, name it in gate_skip.")
        return None

    def _blank_step(self, check: str) -> Step:
        run, gates = self._run, self._gates
        return Step(
            check,
            run.run_id,
            run.started,
            run.report_dir,
            timeout_s=gates.timeout_s,
            node_selection=gates.node_selection,
        )

    def _step(self, gate: Gate, earlier: Data | None) -> Step:
        component = self._registry.runtimes.get(gate.runtime or "", {}).get("component")
        versions = [ref.get("version") for ref in self._run.recipe["componentRefs"] if ref["name"] == component]
        return replace(
            self._blank_step(gate.check),
            planned=True,
            role=gate.role or "" if self._run.mode == "cluster" else ENDPOINT_ROLE,
            model=self._variables.model or gate.settings.get("inference-model", ""),
            fabric=gate.fabric or "",
            component_version=str(next(filter(None, versions), "")),
            settings=gate.settings,
            limits=gate.limits,
            group_limits=gate.group_limits,
            specs=self._run.specs,
            earlier=_earlier_rows(earlier, gate.check, self._variables.rerun) if earlier else [],
            repeats=self._params["repeats"],
        )

    def _read_cluster(self, has_steps: bool) -> dict[str, str]:
        try:
            from .readiness import Denied, read_readiness  # late, since the Kubernetes client is slow to import
        except ImportError as error:
            raise GateError(
                f"The Python package {error.name} is missing. Install the collection's requirements.txt."
            ) from None
        try:
            return read_readiness(
                self._run, self._blank_step(""), self._variables, self._params, self._registry.accelerators
            )
        except Denied as error:
            if not has_steps:
                raise
            # The run has failed, but each check will still list all the permissions that it lacks.
            self._run.problems.append(f"Readiness could not be judged. {error}")
            return {}


def _earlier_rows(report: Data, check: str, path: str) -> list[Data]:
    """This check's nodes in an earlier fleet report. A node passed only if it passed every check."""
    tables = {entry["name"]: entry["fleet"]["nodes"] for entry in report["checks"] if entry.get("fleet")}
    if check not in tables:
        raise GateError(f"{path} (gate_rerun) has no fleet table for {check}.")
    rows = [row for table in tables.values() for row in table]
    doubts = {row["name"]: row["status"] for row in rows if row["status"] != "passed"}
    doubts |= {row["name"]: "failed" for row in rows if row["status"] == "failed"}
    return [
        {"name": row["name"], "status": doubts.get(row["name"], "passed"), "group": row["group"], "value": row["value"]}
        for row in tables[check]
    ]
