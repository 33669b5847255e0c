import pytest

from sandbox.operators import dynamo, nim


def nim_container(**spec):
    spec = {"image": {"repository": "nim", "tag": "1"}, "authSecret": "keys", **spec}
    return nim.pod_spec("name", spec, 8000, {"emptyDir": {}})["containers"][0]


@pytest.mark.parametrize(
    ("env", "optional"),
    [
        ([], {"NGC_API_KEY": False}),
        ([{"name": "NIM_MODEL_NAME", "value": "hf://a/b"}], {"NGC_API_KEY": True, "HF_TOKEN": False}),
    ],
)
def test_the_models_source_decides_which_key_is_mandatory(env, optional):
    references = [v["valueFrom"]["secretKeyRef"] for v in nim_container(env=env)["env"] if "valueFrom" in v]
    assert {reference["key"]: reference["optional"] for reference in references} == optional


def test_a_users_probe_looks_every_second_but_allows_as_long():
    probe = {"tcpSocket": {"port": 1}, "initialDelaySeconds": 30, "periodSeconds": 10, "failureThreshold": 120}
    made = nim_container(startupProbe={"enabled": True, "probe": probe})["startupProbe"]
    assert (made["initialDelaySeconds"], made["periodSeconds"], made["failureThreshold"]) == (0, 1, 1230)


def test_a_v1alpha1_worker_becomes_a_pod():
    service = {
        "componentType": "worker",
        "envs": [{"name": "A", "value": "own"}],
        "resources": {"limits": {"gpu": "1"}},
        "volumeMounts": [{"name": "cache", "mountPoint": "/models"}],
        "extraPodSpec": {"nodeSelector": {"a": "b"}, "mainContainer": {"image": "vllm", "args": ["serve"]}},
    }
    pod = dynamo.pod_spec(dynamo.from_alpha("Worker", service), [{"name": "A", "value": "graph"}])
    (main,) = pod["containers"]
    assert main["command"] + main["args"] == ["/bin/sh", "-c", "serve"]
    assert main["env"] == [{"name": "A", "value": "own"}]
    assert main["resources"] == {"limits": {"nvidia.com/gpu": "1"}}
    assert {"name": "cache", "mountPath": "/models"} in main["volumeMounts"]
    assert {"name": "cache", "persistentVolumeClaim": {"claimName": "cache"}} in pod["volumes"]
    assert pod["nodeSelector"] == {"a": "b"}
