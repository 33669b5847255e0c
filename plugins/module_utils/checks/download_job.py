"""The Job that downloads a model into the cache, once and atomically."""

from __future__ import annotations

from ..cluster import diagnosis
from ..cluster.kinds import Object
from ..cluster.manifests import literal
from ..cluster.pods import RESTRICTED_CONTAINER, Gpus, helper_job, placement, restricted_pod
from ..cluster.trial import Trial

PART = "download"
MOUNT = "/cache"
# The folder of a cache volume that holds a whole model. Workers mount this alone.
READY = "ready"
DAY_IN_MINUTES = 1440
SCRIPT = """set -eu
ready=$1 partial=$2 stale=$3
shift 3
if [ -d "$ready" ]; then echo "The model is in the cache already."; exit 0; fi
find "${ready%/*}" -maxdepth 1 -name 'partial-*' $stale -exec rm -rf {} +
mkdir "$partial"
trap 'rm -rf "$partial"' EXIT
"$@"
# The rename fails if another run has finished first.
mv -T "$partial" "$ready" || [ -d "$ready" ]
"""


def manifest(trial: Trial, download: Object, container: Object, claim: str, shared: bool, gpus: Gpus) -> Object:
    """`download` is the role's description; `container` has the workers' image, env, resources and pull secrets."""
    partial = f"{MOUNT}/partial-{trial.name}"
    # On a shared volume another run may be downloading now.
    stale = f"-mmin +{DAY_IN_MINUTES}" if shared else ""
    command = ["sh", "-c", SCRIPT, "download", f"{MOUNT}/{READY}", partial, stale, *map(literal, download["command"])]
    devices = gpus if download["needs_gpu"] else Gpus()
    pod = {
        **placement(trial.nodes[0]),
        "securityContext": restricted_pod(download["user"], download["group"]),
        "imagePullSecrets": container["pull_secrets"],
        "resourceClaims": devices.pod_claims,
        "volumes": [{"name": "cache", "persistentVolumeClaim": {"claimName": claim}}],
        "containers": [
            {
                "name": PART,
                "image": container["image"],
                "command": command,
                "env": [*container["env"], {"name": download["path_variable"], "value": partial}],
                "resources": devices.resources(container["resources"]),
                "securityContext": RESTRICTED_CONTAINER,
                "volumeMounts": [{"name": "cache", "mountPath": MOUNT}],
            }
        ],
    }
    return helper_job(f"{trial.name}-{PART}", trial.labels_for(PART), pod)


def run(trial: Trial, job: Object) -> None:
    trial.create([job])
    pod = trial.wait_until_started(PART, 1)[0]
    # A failed download is caught as a hopeless pod.
    trial.wait(
        "download",
        lambda: diagnosis.has_succeeded(trial.ended(pod) or {}),
        progress=lambda: "".join(trial.last_lines(pod, 1)) or "no output yet",
    )
