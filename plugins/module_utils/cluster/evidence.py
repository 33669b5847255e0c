"""Saves what a trial looked like, before it is deleted."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from ..errors import GateError
from ..redaction import MASK, Redactor
from .client import Client
from .diagnosis import statuses
from .kinds import PODS, Object, name_of

SAVED_LINES = 5000


def read_log(client: Client, pod: Object, container: str = "", **query: object) -> str:
    path = PODS.path(pod["metadata"]["namespace"], name_of(pod))
    return client.text(f"{path}/log", container=container or pod["spec"]["containers"][0]["name"], **query)


def read_logs(client: Client, pods: Sequence[Object]) -> dict[str, str]:
    """Every container's log by file name. A log that cannot be read holds the reason."""
    wanted = {
        f"{name_of(pod)}.{status['name']}{'.previous' if previous else ''}.log": (pod, status["name"], previous)
        for pod in pods
        for status in statuses(pod)
        for previous in ("", "true")
        if (status.get("lastState") if previous else "waiting" not in status.get("state", {}))
    }

    def read(pod: Object, container: str, previous: str) -> str:
        try:
            return read_log(client, pod, container, tailLines=SAVED_LINES, previous=previous)
        except GateError as error:
            return f"(no log: {error})\n"

    with ThreadPoolExecutor(8) as pool:
        return dict(zip(wanted, pool.map(lambda source: read(*source), wanted.values()), strict=True))


def presentable(item: Object) -> Object:
    """A manifest without a Secret's content, or the load generator's source."""
    if item["kind"] == "Secret" or name_of(item).endswith("-loadgen"):
        return {**item, **{key: dict.fromkeys(item[key], MASK) for key in ("data", "stringData") if key in item}}
    return item


def as_files(manifests: Sequence[Object], states: Sequence[Object], events: Sequence[Object]) -> dict[str, str]:
    event_lines = [
        f"{event.get('lastTimestamp') or event.get('eventTime')} {event.get('type')} {event.get('reason')} "
        f"{event['involvedObject']['kind']}/{event['involvedObject']['name']}: {event.get('message', '')}\n"
        for event in events
    ]
    # Through JSON, which leaves plain types and no anchors.
    plain = json.loads(json.dumps([presentable(item) for item in manifests]))
    return {
        "manifests.yaml": yaml.dump_all(plain, Dumper=yaml.CSafeDumper, sort_keys=False, width=10**6),
        "states.json": json.dumps(states),
        "events.txt": "".join(sorted(event_lines)),
    }


def write(folder: Path, files: dict[str, str], redactor: Redactor) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(redactor.text(text), encoding="utf-8")
