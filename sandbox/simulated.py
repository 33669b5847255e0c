"""Nodes with no machine behind them, and one stand-in kubelet for them all. For the control plane alone."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import Literal, Self
from urllib.parse import parse_qs, urlsplit

from .api import Api, ApiError, Object
from .dra_plugin import IMEX_DRIVER
from .kernel import RECENT_KERNEL
from .layout import Settings, State, node_index, node_name
from .profiles import GPU_TAINT, Profile, imex_channels, publish_devices

WORKERS = 4


def add_nodes(api: Api, settings: Settings, count: int, profile: Profile) -> list[str]:
    taken = [node["metadata"]["name"] for node in api.list("/api/v1/nodes", labelSelector="sandbox/simulated")]
    first = max(map(node_index, taken), default=0) + 1
    resources = {"cpu": "192", "memory": "2Ti", "ephemeral-storage": "1Ti", "pods": "110", **profile.node_resources()}
    status = {
        "capacity": resources,
        "allocatable": resources,
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": settings.simulated_kubelet_port}},
        "nodeInfo": {
            "osImage": profile.os,
            "kernelVersion": RECENT_KERNEL,
            "kubeletVersion": api.get("/version")["gitVersion"],
            "operatingSystem": "linux",
            "architecture": "amd64",
        },
    }

    def add(name: str) -> str:
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "sandbox/simulated": "true"}
        metadata = {"name": name, "labels": labels | profile.node_labels(name)}
        api.create("/api/v1/nodes", {"metadata": metadata, "spec": {"taints": [GPU_TAINT]}, "status": status})
        if channels := imex_channels(profile):
            publish_devices(api, name, IMEX_DRIVER, channels)
        return name

    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(add, map(node_name, range(first, first + count))))


@dataclass(frozen=True)
class Outcome:
    """What a pod is doing. `message` is its containers' termination message."""

    phase: Literal["Pending", "Running", "Succeeded", "Failed"] = "Running"
    log: str = ""
    message: str = ""


class SimulatedKubelet:
    """A context manager that runs no container: `decide(pod)` says what each bound pod does, whenever it changes."""

    def __init__(self, state: State, decide: Callable[[Object], Outcome] = lambda _: Outcome()) -> None:
        self._state = state
        self._decide = decide
        self._api = Api(state.settings().host_url, state.pki)
        self._logs: dict[tuple[str, str], str] = {}
        # A pod always goes to the same worker, so that its changes are handled in order.
        self._queues: list[SimpleQueue[Object | None]] = [SimpleQueue() for _ in range(WORKERS)]
        self._stopped = threading.Event()
        self._errors: list[Exception] = []

    def __enter__(self) -> Self:
        self._server = self._log_server()
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()
        for queue in self._queues:
            threading.Thread(target=self._work, args=(queue,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        for queue in self._queues:
            queue.put(None)
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def _watch(self) -> None:
        for event, pod in self._api.follow(["/api/v1/pods"], self._stopped, fieldSelector="spec.nodeName!="):
            if event != "DELETED":
                self._queues[hash(pod["metadata"]["uid"]) % WORKERS].put(pod)

    def _work(self, queue: SimpleQueue[Object | None]) -> None:
        for pod in iter(queue.get, None):
            try:
                self._sync(pod)
            except Exception as error:  # Raised in the caller's thread on exit. A vanished pod is no error.
                if not (isinstance(error, ApiError) and error.status in (404, 409)):
                    self._errors.append(error)

    def _sync(self, pod: Object) -> None:
        metadata, phase = pod["metadata"], pod["status"]["phase"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if "deletionTimestamp" in metadata:
            if metadata.get("deletionGracePeriodSeconds"):
                self._api.delete(path, gracePeriodSeconds=0, preconditions={"uid": metadata["uid"]})
        elif phase in ("Pending", "Running"):
            outcome = self._decide(pod)
            self._logs[metadata["namespace"], metadata["name"]] = outcome.log
            if outcome.phase not in (phase, "Pending"):
                # The version keeps a stale event from undoing a later state.
                version = {"resourceVersion": metadata["resourceVersion"]}
                self._api.patch(f"{path}/status", {"metadata": version, "status": pod_status(pod, outcome)})

    def _log_server(self) -> ThreadingHTTPServer:
        logs, stopped = self._logs, self._stopped

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                if stopped.is_set():  # The API server keeps connections, and must take this one to our successor.
                    self.close_connection = True
                    return
                url = urlsplit(self.path)
                namespace, pod = url.path.split("/")[2:4]
                lines = logs.get((namespace, pod), "").splitlines(keepends=True)
                tail = int(parse_qs(url.query).get("tailLines", [str(len(lines))])[0])
                body = "".join(lines[max(0, len(lines) - tail) :]).encode()
                self.send_response_only(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(body)

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._state.pki / "server.crt", self._state.pki / "server.key")
        server = ThreadingHTTPServer(("127.0.0.1", self._state.settings().simulated_kubelet_port), Handler)
        server.socket.listen(socket.SOMAXCONN)
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        return server


def pod_status(pod: Object, outcome: Outcome) -> Object:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    started = pod["status"].get("startTime", now)
    running = outcome.phase == "Running"

    def container(spec: Object, runs: bool, failed: bool) -> Object:
        end = {"exitCode": int(failed), "reason": "Error" if failed else "Completed", "message": outcome.message}
        times = {"startedAt": started, "finishedAt": now}
        state = {"running": {"startedAt": started}} if runs else {"terminated": end | times}
        identity = {"name": spec["name"], "image": spec["image"], "imageID": spec["image"]}
        return {**identity, "ready": runs, "started": runs, "restartCount": 0, "state": state}

    conditions = {"PodScheduled": True, "Initialized": True, "ContainersReady": running, "Ready": running}
    address = "10.{}.{}.{}".format(*bytes.fromhex(pod["metadata"]["uid"][:6]))
    return {
        "phase": outcome.phase,
        "startTime": started,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": [
            {"type": name, "status": str(holds), "lastTransitionTime": now} for name, holds in conditions.items()
        ],
        "initContainerStatuses": [
            container(spec, running and spec.get("restartPolicy") == "Always", False)
            for spec in pod["spec"].get("initContainers", [])
        ],
        "containerStatuses": [
            container(spec, running, outcome.phase == "Failed") for spec in pod["spec"]["containers"]
        ],
    }
