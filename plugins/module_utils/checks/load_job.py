"""Runs the load generator in the cluster. Its pod starts early and idles, so that no GPU waits for its image."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict
from importlib import resources

from ..cluster import diagnosis, evidence
from ..cluster.credentials import Credentials
from ..cluster.kinds import PODS, Object, name_of
from ..cluster.pods import RESTRICTED_CONTAINER, helper_job, restricted_pod
from ..cluster.session import Session
from ..cluster.trial import Trial
from ..errors import GateError
from ..loadgen import pod as entry
from ..loadgen.spec import LoadSpec
from ..measurement import Measurement
from .load import describe, measurement_of

PART = "load"
SPEC_ANNOTATION = "perfgate.gpu/load"
REMINDER_ANNOTATION = "perfgate.gpu/reminder"
REMINDER_S = 2.0
NOBODY = 65532
# The generator reports its own time-outs, with the server's replies; ours is for a pod that has gone silent.
SILENCE_S = 30.0
LOG_READS = 5
KUBELET_LAG_S = 4.0


def source(session: Session) -> Object:
    files = {
        file.name: file.read_text(encoding="utf-8")
        for file in resources.files(entry.__name__.rpartition(".")[0]).iterdir()
        if file.name.endswith(".py")
    }
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"{session.name}-loadgen"}, "data": files}


def manifest(trial: Trial, placement: Object, credentials: Credentials, env: list[Object]) -> Object:
    variables = trial.session.variables
    spec_file = {"path": "spec.json", "fieldRef": {"fieldPath": f"metadata.annotations['{SPEC_ANNOTATION}']"}}
    pod = {
        **placement,
        "securityContext": restricted_pod(NOBODY, NOBODY),
        "imagePullSecrets": credentials.pull_references,
        "volumes": [
            {"name": "source", "configMap": {"name": f"{trial.session.name}-loadgen"}},
            {"name": "spec", "downwardAPI": {"items": [spec_file]}},
        ],
        "containers": [
            {
                "name": PART,
                "image": variables.load_image,
                "command": ["python3", "-u", "-c", "from loadgen.pod import main; main()"],
                "workingDir": "/opt/perfgate",
                "env": [{"name": "PERFGATE_SPEC_FILE", "value": "/etc/perfgate/spec.json"}, *env],
                "resources": variables.load_resources,
                "securityContext": {**RESTRICTED_CONTAINER, "readOnlyRootFilesystem": True},
                "volumeMounts": [
                    {"name": "source", "mountPath": "/opt/perfgate/loadgen"},
                    {"name": "spec", "mountPath": "/etc/perfgate"},
                ],
            }
        ],
    }
    return helper_job(f"{trial.name}-{PART}", trial.labels_for(PART), pod)


def run(trial: Trial, spec: LoadSpec, require_steady: Callable[[], None]) -> Measurement:
    """`require_steady` raises if the servers under load have been disturbed."""
    session = trial.session
    pod = trial.wait_until_started(PART, 1)[0]
    trial.say(f"sending {describe(spec)}")
    # The kubelet rewrites a downward API file as soon as the annotation changes; a ConfigMap would take a minute.
    _annotate(session, pod, SPEC_ANNOTATION, json.dumps(asdict(spec)))
    next_reminder = time.monotonic() + REMINDER_S

    def is_done() -> bool:
        nonlocal next_reminder
        require_steady()
        ended = trial.ended(pod)
        if not ended and time.monotonic() >= next_reminder:
            # A kubelet that misses one change waits a minute or more for its next sync, unless the pod changes again.
            if trial.last_lines(pod, 1):
                next_reminder = math.inf
            else:
                _annotate(session, pod, REMINDER_ANNOTATION, f"{time.time():.0f}")
                next_reminder = time.monotonic() + REMINDER_S
        return diagnosis.has_succeeded(ended or {})

    limit = spec.ready_timeout + spec.timeout + SILENCE_S
    trial.wait("load", is_done, progress=lambda: "".join(trial.last_lines(pod, 1)), seconds=limit)
    measurement = measurement_of(_read_result(trial, pod), session.request)
    if measurement.metrics.get("inference-error-rate"):
        # Requests fail at once when a worker dies, and its kubelet takes a moment longer to say so.
        settled = time.monotonic() + KUBELET_LAG_S
        trial.wait("load", lambda: is_done() and time.monotonic() > settled, seconds=limit)
    return measurement


def _annotate(session: Session, pod: Object, name: str, value: str) -> None:
    change = {"metadata": {"annotations": {name: value}}}
    session.client.call("PATCH", PODS.path(session.namespace, name_of(pod)), change)


def _read_result(trial: Trial, pod: Object) -> Object:
    for _ in range(LOG_READS):  # a log can be empty just after its container exits
        last_line = evidence.read_log(trial.session.client, pod, tailLines=1)
        if last_line.startswith(entry.RESULT_PREFIX) and last_line.endswith("\n"):
            return dict(json.loads(last_line.removeprefix(entry.RESULT_PREFIX)))
        time.sleep(0.5)
    raise GateError(f"The load generator ended without a result.{trial.log_tail(pod)}")
