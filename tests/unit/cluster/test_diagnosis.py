"""States that the sandbox cannot produce on request, such as a registry that is slow or throttles."""

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.cluster.diagnosis import troubles


def causes(state, events=(), **status):
    container = {"name": "main", "image": "x:1", "state": state, **status}
    pod = {
        "metadata": {"name": "p", "uid": "1"},
        "spec": {"nodeName": "n", "restartPolicy": "Always"},
        "status": {"phase": "Pending", "containerStatuses": [container]},
    }
    warnings = [{"type": "Warning", "involvedObject": {"uid": "1"}, "message": message} for message in events]
    return [(trouble.cause, trouble.grace_s) for trouble in troubles([pod], warnings, pods_missing=False)]


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


@pytest.mark.parametrize(
    "state",
    [
        waiting("ContainerCreating"),
        waiting("ErrImagePull", "pull QPS exceeded"),
        waiting("ErrImagePull", "429 Too Many Requests"),
        waiting("ErrImagePull", "failed to copy: read: connection reset by peer"),
        waiting("CreateContainerConfigError", "failed to sync secret cache: timed out"),
    ],
)
def test_slowness_is_not_hopeless(state):
    assert causes(state) == []


def test_a_back_off_is_judged_by_the_registrys_last_answer():
    backing_off = waiting("ImagePullBackOff", "Back-off pulling image")
    assert causes(backing_off, ["Failed to pull image: toomanyrequests"]) == []
    assert causes(backing_off, ["Failed to pull image: 401 Unauthorized"]) == [("image", 0)]
    assert causes(backing_off, ["Failed to pull image: no such host"]) == [("image", 25)]


def test_one_crash_may_clear_but_two_are_a_loop():
    crashed = {"terminated": {"exitCode": 1}}
    assert causes(crashed, restartCount=0) == []
    assert causes({"running": {}}, restartCount=1, lastState=crashed) == []
    assert causes(waiting("CrashLoopBackOff"), restartCount=1, lastState=crashed) == [("crash", 0)]
