"""One deployment on one set of nodes, from creation through its waits to tear-down."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..errors import GateError
from . import diagnosis, evidence
from .advice import NOT_THE_NODE, advice_for
from .client import Client
from .diagnosis import Trouble
from .kinds import EVENTS, PART_LABEL, PODS, TRIAL_LABEL, Object, name_of, title
from .nodes import GpuNode
from .session import Session

SERVER = "server"
TICK_S = 0.25
PROGRESS_S = 15.0
LOG_LINES_SHOWN = 12
EVIDENCE_PATIENCE_S = 3.0
CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class NodeSuspect(GateError):
    """A failure that the trial's nodes may have caused."""


def part_of(pod: Object) -> str:
    return str(pod["metadata"].get("labels", {}).get(PART_LABEL, SERVER))


class Trial:
    def __init__(self, session: Session, number: int, nodes: Sequence[GpuNode], role: str) -> None:
        self.session = session
        self.nodes = nodes
        self.name = f"{session.name}-t{number}"
        self.labels = {**session.labels, TRIAL_LABEL: self.name}
        self.folder = session.evidence / f"trial-{number}" if session.is_fleet else session.evidence
        self.stages: dict[str, float] = {}
        self.images: set[str] = set()
        self.files: dict[str, str] = {}
        # The uid of the cache's claim, whose events bear no trial's name.
        self.volume = ""
        self._role = role
        self._began = time.time()
        self._sent: list[Object] = []
        self._created: list[Object] = []
        self._seen: dict[str, Object] = {}
        self._troubled_since: dict[tuple[str, str], float] = {}

    def labels_for(self, part: str) -> dict[str, str]:
        return {**self.labels, PART_LABEL: part}

    def say(self, text: str) -> None:
        if not self.session.is_fleet:
            self.session.request.say(text)

    def create(self, objects: Sequence[Object]) -> list[Object]:
        before = len(self._created)
        for item in objects:
            self.session.check(self._began)
            self._sent.append(self.session.owned(item, self.labels))
            self._created.append(self.session.client.create(self._sent[-1]))
        return self._created[before:]

    def pods(self, part: str = "") -> list[Object]:
        return [pod for pod in self.session.mirror.objects(PODS, self.name) if part in ("", part_of(pod))]

    def resources(self) -> list[Object]:
        return [item for kind in self.session.custom_kinds for item in self.session.mirror.objects(kind, self.name)]

    def events(self) -> list[Object]:
        return [event for key in (self.name, self.volume) for event in self.session.mirror.objects(EVENTS, key)]

    def situation(self) -> str:
        pods = [pod for pod in self.pods() if not diagnosis.has_succeeded(pod)]
        return diagnosis.situation(pods, self.events(), self.resources())

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            self.stages[stage] = self.stages.get(stage, 0.0) + time.monotonic() - start

    def wait(
        self,
        stage: str,
        done: Callable[[], object],
        progress: Callable[[], str] | None = None,
        seconds: float | None = None,
    ) -> None:
        """Returns when `done` is true. Raises on a hopeless pod, a signal, or the end of gate_timeout_<stage>."""
        limit = seconds or getattr(self.session.variables, f"timeout_{stage}")
        bell, start = self.session.mirror.bell(self.name), time.monotonic()
        next_word = start + PROGRESS_S
        with self.timed(stage):
            while True:
                bell.clear()
                if done():
                    return
                self._check_within(stage)
                self._raise_if_hopeless(pods_missing=stage in ("operator", "schedule"))
                now = time.monotonic()
                if now - start > limit:
                    kind = GateError if stage in ("operator", "schedule") else NodeSuspect
                    raise kind(
                        f"Stage '{stage}' ran out of time after {limit:g} s; raise gate_timeout_{stage}. "
                        f"{(progress or self.situation)()}{self._last_words()}"
                    )
                if now >= next_word and not self.session.is_fleet:
                    self.say(f"{stage}, {now - start:.0f} s: {(progress or self.situation)()}")
                    next_word = now + PROGRESS_S
                bell.wait(TICK_S)

    def _check_within(self, stage: str) -> None:
        try:
            self.session.check(self._began)
        except GateError as error:
            raise type(error)(f"In stage '{stage}': {error}") from None

    def wait_until_started(self, part: str, count: int) -> list[Object]:
        def all_are(state: Callable[[Object], bool]) -> bool:
            return sum(map(state, self.pods(part))) >= count

        self.wait("schedule", lambda: all_are(diagnosis.is_scheduled))
        self.wait("pull", lambda: all_are(diagnosis.has_started))
        return self.pods(part)

    def ended(self, pod: Object) -> Object | None:
        """The pod's last state once its container has exited."""
        for current in self.pods():
            if current["metadata"]["uid"] == pod["metadata"]["uid"] and "deletionTimestamp" not in current["metadata"]:
                return current if diagnosis.has_ended(current) else None
        raise GateError(f"Pod {name_of(pod)} was deleted or evicted before it finished.")

    def require_undisturbed(self, workers: Sequence[Object]) -> None:
        if trouble := diagnosis.disturbance(workers, self.pods()):
            raise self.failure(trouble)

    def confirm_undisturbed(self, workers: Sequence[Object]) -> None:
        """Asks the API server itself, since the watch may be behind, or broken."""
        client, path = self.session.client, PODS.path(self.session.namespace)
        nodes = {pod["spec"]["nodeName"] for pod in workers}
        now = [pod for node in nodes for pod in client.items(path, fieldSelector=f"spec.nodeName={node}")]
        if trouble := diagnosis.disturbance(workers, now):
            raise self.failure(trouble)

    def _raise_if_hopeless(self, pods_missing: bool) -> None:
        now = time.monotonic()
        pods = self.pods()
        self._seen.update((pod["metadata"]["uid"], pod) for pod in pods)
        found = [*diagnosis.removals(self._seen.values(), pods), *diagnosis.troubles(pods, self.events(), pods_missing)]
        self._troubled_since = {
            (trouble.cause, trouble.pod): self._troubled_since.get((trouble.cause, trouble.pod), now)
            for trouble in found
        }
        for trouble in found:
            if now - self._troubled_since[trouble.cause, trouble.pod] >= trouble.grace_s:
                raise self.failure(trouble)

    def failure(self, trouble: Trouble) -> GateError:
        pod = next((pod for pod in self.pods() if name_of(pod) == trouble.pod), None)
        advice = advice_for(trouble.cause, part_of(pod) if pod else SERVER, self._role)
        message = f"{trouble.message.strip()} {advice}".strip() + (self.log_tail(pod, trouble.container) if pod else "")
        return (GateError if trouble.cause in NOT_THE_NODE else NodeSuspect)(message)

    def _last_words(self) -> str:
        """The log of the pod that is most likely the one being waited for."""
        running = [pod for pod in self.pods() if diagnosis.phase(pod) == "Running"]
        running.sort(key=lambda pod: (diagnosis.is_ready(pod), part_of(pod) == SERVER, part_of(pod) == "load"))
        return self.log_tail(running[0]) if running else ""

    def last_lines(self, pod: Object, count: int, container: str = "") -> list[str]:
        client = self.session.client.uninterruptible(patience=0)
        status = next((entry for entry in diagnosis.statuses(pod) if entry["name"] == container), {})
        crashed_before = "running" in status.get("state", {}) and status.get("lastState")
        try:
            text = evidence.read_log(client, pod, container, tailLines=count, previous=crashed_before and "true")
        except GateError:
            return []
        # Masked before it is cut, or the start of a secret would escape.
        return [
            line[:300] for line in CONTROL_CHARACTERS.sub("", self.session.request.redactor.text(text)).splitlines()
        ]

    def log_tail(self, pod: Object, container: str = "") -> str:
        lines = self.last_lines(pod, LOG_LINES_SHOWN, container)
        return f"\nLast log lines of {name_of(pod)}:" + "".join(f"\n  {line}" for line in lines) if lines else ""

    def close(self) -> None:
        """Evidence first, as logs go with their pods; but nothing that fails there may hold up the deletion."""
        try:
            with self.timed("evidence"):
                self._gather_evidence()
        finally:
            if self.session.keeps and self._created:
                self.session.kept = True
            else:
                with self.timed("teardown"):
                    self._tear_down()
            self.session.mirror.forget(self.name)
        try:
            evidence.write(self.folder, self.files, self.session.request.redactor)
        except OSError as error:
            self.session.request.say(f"cannot save the evidence in {self.folder}: {error.strerror}")

    def _gather_evidence(self) -> None:
        pods = self.pods()
        self.images.update(entry["image"] for pod in pods for entry in pod["spec"]["containers"])
        self.files |= evidence.as_files([*self.session.shared, *self._sent], [*self.resources(), *pods], self.events())
        self.files |= evidence.read_logs(self.session.client.uninterruptible(EVIDENCE_PATIENCE_S), pods)

    def _tear_down(self) -> None:
        client, custom = self.session.parting_client(), {kind.api_version for kind in self.session.custom_kinds}
        try:
            # In the foreground, an object's pods go even if its operator's finalizer sticks.
            lingering = [
                item
                for item in reversed(self._created)
                if not client.delete(item, "Foreground" if item["apiVersion"] in custom else "Background")
            ]
            self.session.leftovers += self._await_removal(client, lingering)
        except GateError as error:
            self.session.leftovers.append(f"The objects of {self.name}, until their lease expires: {error}")

    def _await_removal(self, client: Client, lingering: list[Object]) -> list[str]:
        bell, start = self.session.mirror.bell(self.name), time.monotonic()
        next_word = start + PROGRESS_S
        while True:
            bell.clear()
            pods, late = self.pods(), time.monotonic() - start > self.session.variables.timeout_teardown
            holding = [pod for pod in pods if diagnosis.phase(pod) not in ("Succeeded", "Failed")]
            # The watches say when it is worth asking, and the API server has the last word.
            if late or not (holding or self.resources()):
                lingering = [found for item in lingering if (found := client.find(client.path_of(item)))]
            if late or not (pods or lingering):
                return [self._leftover({"kind": "Pod", **item}) for item in (*lingering, *pods)]
            self.session.mirror.check()
            if time.monotonic() >= next_word:
                self.say(f"teardown, {time.monotonic() - start:.0f} s: {len(pods) + len(lingering)} objects remain")
                next_word += PROGRESS_S
            bell.wait(TICK_S)

    def _leftover(self, item: Object) -> str:
        finalizers = ", ".join(item["metadata"].get("finalizers", []))
        cause = f"is held by the finalizer {finalizers}" if finalizers else "is still terminating"
        return f"{title(item)} in {self.session.namespace} {cause} after gate_timeout_teardown"
