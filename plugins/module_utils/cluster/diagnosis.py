"""Tells a hopeless workload from a slow one, by what its pods and events say. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .kinds import Object, name_of

PULL_REFUSED = re.compile(r"not found|unauthorized|denied|forbidden|manifest unknown|no match for platform", re.I)
PULL_WILL_CLEAR = re.compile(r"QPS exceeded|too ?many ?requests|context (canceled|deadline)|EOF|reset by peer", re.I)
CREATE_REFUSED = re.compile(r"exceeded quota|failed quota|violates PodSecurity|denied (the )?request|is invalid")
VOLUME_ON_ITS_WAY = re.compile(r"unbound immediate PersistentVolumeClaims|PreBind")


@dataclass(frozen=True)
class Trouble:
    # Selects the advice, and tells whether the node may be at fault.
    cause: str
    message: str
    # How long it must last before it counts as hopeless.
    grace_s: float = 0.0
    pod: str = ""
    container: str = ""


def statuses(pod: Object) -> list[Object]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def phase(pod: Object) -> str:
    return str(pod.get("status", {}).get("phase", "Pending"))


def condition(item: Object, name: str) -> Object:
    return next((entry for entry in item.get("status", {}).get("conditions") or [] if entry["type"] == name), {})


def is_scheduled(pod: Object) -> bool:
    return bool(pod["spec"].get("nodeName"))


def has_started(pod: Object) -> bool:
    return phase(pod) != "Pending"


def has_ended(pod: Object) -> bool:
    # The container's state arrives a second or two before the pod's phase.
    containers = pod.get("status", {}).get("containerStatuses", [])
    exited = bool(containers) and all("terminated" in entry.get("state", {}) for entry in containers)
    return exited or phase(pod) in ("Succeeded", "Failed")


def has_succeeded(pod: Object) -> bool:
    codes = [entry.get("state", {}).get("terminated", {}).get("exitCode") for entry in statuses(pod)]
    return phase(pod) == "Succeeded" or set(codes) == {0}


def is_ready(pod: Object) -> bool:
    return condition(pod, "Ready").get("status") == "True" and "deletionTimestamp" not in pod["metadata"]


def restarts(pod: Object) -> int:
    return sum(entry.get("restartCount", 0) for entry in statuses(pod))


def troubles(pods: Sequence[Object], events: Sequence[Object], pods_missing: bool) -> Iterator[Trouble]:
    warnings = [event for event in events if event.get("type") == "Warning"]
    for pod in pods:
        own = [event for event in warnings if event["involvedObject"].get("uid") == pod["metadata"]["uid"]]
        yield from _pod_troubles(pod, own)
    for event in warnings if pods_missing else ():
        subject = f"{event['involvedObject']['kind']} {event['involvedObject']['name']}"
        message = event.get("message", "")
        if CREATE_REFUSED.search(message):
            cause = "quota" if "quota" in message else "admission"
            yield Trouble(cause, f"{subject} cannot create its pods: {message}", 8.0 if cause == "quota" else 1.0)
        elif event.get("reason") in ("ProvisioningFailed", "FailedBinding"):
            yield Trouble("volume", f"{subject} is not bound: {message}", 20.0)


def removals(seen: Iterable[Object], now: Sequence[Object]) -> Iterator[Trouble]:
    """Pods of Jobs that were taken away with work left to do. Our Jobs do not retry, so none will be replaced."""
    staying = {pod["metadata"]["uid"] for pod in now if "deletionTimestamp" not in pod["metadata"]}
    for pod in seen:
        of_a_job = any(owner["kind"] == "Job" for owner in pod["metadata"].get("ownerReferences", []))
        if of_a_job and pod["metadata"]["uid"] not in staying and not has_succeeded(pod):
            yield Trouble("removed", f"Pod {name_of(pod)}{_on(pod)} was deleted or evicted before it finished.")


def _pod_troubles(pod: Object, warnings: Sequence[Object]) -> Iterator[Trouble]:
    name = name_of(pod)
    scheduling = condition(pod, "PodScheduled")
    if scheduling.get("reason") == "Unschedulable" and not is_scheduled(pod):
        message = scheduling.get("message", "")
        if not VOLUME_ON_ITS_WAY.search(message):
            cause = "volume" if re.search("volume", message, re.I) else "scheduling"
            yield Trouble(cause, f"Pod {name} cannot be scheduled: {message}", 15.0)
    if not any(entry.get("imageID") for entry in statuses(pod)):
        for event in warnings:
            if event.get("reason") == "FailedMount" and re.search("not found|type check failed", event["message"]):
                yield Trouble("mount", f"Pod {name}{_on(pod)} cannot mount a volume: {event['message']}", 5.0)
    for status in statuses(pod):
        yield from _container_troubles(pod, status, warnings)
    if phase(pod) == "Failed":
        reason = f"{pod['status'].get('reason', '')} {pod['status'].get('message', '')}".strip()
        yield Trouble("crash", f"Pod {name}{_on(pod)} failed. {reason}", pod=name)


def _container_troubles(pod: Object, status: Object, warnings: Sequence[Object]) -> Iterator[Trouble]:
    state, name = status.get("state", {}), name_of(pod)
    where = f"Container {status['name']} of pod {name}{_on(pod)}"
    reason, message = state.get("waiting", {}).get("reason", ""), state.get("waiting", {}).get("message", "")
    ended = state.get("terminated") or status.get("lastState", {}).get("terminated") or {}
    if reason in ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"):
        # While the kubelet backs off, only the event still has the registry's answer.
        answers = [event["message"] for event in warnings if event.get("message", "").startswith("Failed to pull")]
        message = answers[-1] if answers and reason == "ImagePullBackOff" else message
        refused = reason in ("InvalidImageName", "ErrImageNeverPull") or PULL_REFUSED.search(message)
        if refused or not PULL_WILL_CLEAR.search(message):
            text = f"{where} cannot pull {status['image']}: {reason}: {message}"
            yield Trouble("image", text, 0.0 if refused else 25.0, name)
    elif reason in ("CreateContainerConfigError", "CreateContainerError") and "failed to sync" not in message:
        yield Trouble("config", f"{where} cannot start: {reason}: {message}", 5.0, name)
    elif ended.get("reason") == "OOMKilled":
        yield Trouble("memory", f"{where} ran out of memory (OOMKilled).", 0.0, name, status["name"])
    elif ended and "running" not in state:
        exit_text = f"{ended.get('reason', 'Error')}, exit code {ended.get('exitCode')}"
        if ended.get("reason") in ("StartError", "ContainerCannotRun"):  # it never ran, so it has no log
            exit_text += f": {ended.get('message', '')}"
        if pod["spec"].get("restartPolicy") == "Never" and not _is_sidecar(pod, status["name"]):
            if ended.get("exitCode"):
                yield Trouble("crash", f"{where} failed ({exit_text}).", 0.0, name, status["name"])
        elif status.get("restartCount", 0) >= 1:  # a single crash at start-up may be a race that clears
            yield Trouble("crash", f"{where} is in a crash loop ({exit_text}).", 0.0, name, status["name"])


def _is_sidecar(pod: Object, container: str) -> bool:
    return any(
        entry["name"] == container and "restartPolicy" in entry for entry in pod["spec"].get("initContainers", [])
    )


def _on(pod: Object) -> str:
    return f" on {pod['spec']['nodeName']}" if is_scheduled(pod) else ""


def disturbance(before: Sequence[Object], now: Sequence[Object]) -> Trouble | None:
    """What has happened to these pods, all of them ready when the measurement began."""
    current = {pod["metadata"]["uid"]: pod for pod in now}
    for old in before:
        pod = current.get(old["metadata"]["uid"])
        if pod is None or "deletionTimestamp" in pod["metadata"]:
            what = "was deleted or evicted"
        elif restarts(pod) > restarts(old):
            what = "restarted"
        elif has_ended(pod):
            what = "exited"
        elif not is_ready(pod):
            what = "stopped being ready, or its node was lost,"
        else:
            continue
        message = f"Worker {name_of(old)}{_on(old)} {what} during the measurement, so its numbers are void."
        return Trouble("disturbed", message, pod=name_of(old))
    return None


def situation(pods: Sequence[Object], events: Sequence[Object], resources: Sequence[Object]) -> str:
    """One line on where things stand, for progress and for time-outs."""
    parts = [f"{sum(map(is_ready, pods))} of {len(pods)} pods ready"]
    for resource in resources:
        messages = (condition(resource, name).get("message") for name in ("Failed", "Ready"))
        if state := resource.get("status", {}).get("state"):
            parts.append(": ".join(filter(None, [f"{resource['kind']} is {state}", next(filter(None, messages), "")])))
    if events:
        last = max(events, key=lambda event: int(event["metadata"]["resourceVersion"]))
        parts.append(f"last event: {last.get('reason')}: {last.get('message', '')[:300]}")
    return "; ".join(parts)
