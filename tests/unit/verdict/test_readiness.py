import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.node_facts import NODE_FACTS, is_other_gpu
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.readiness import judge_readiness
from support.recipes import SHIPPED

ACCELERATORS = Registry.load(SHIPPED).accelerators
RECIPE = resolve("h100-eks-ubuntu-training", SHIPPED)
KERNEL = "OS.sysctl./proc/sys/kernel/osrelease"
RELEASE = "feature.node.kubernetes.io/system-os_release."


def node(name="good", image="Ubuntu 24.04.2 LTS", kernel="6.8.0-1024-aws", gpu="NVIDIA-H100-80GB-HBM3", labels=None):
    return {
        "metadata": {"name": name, "labels": {"nvidia.com/gpu.product": gpu, **(labels or {})}},
        "status": {"nodeInfo": {"osImage": image, "kernelVersion": kernel}},
    }


def faults(nodes, version="v1.33.5-eks-3025e55", recipe=RECIPE):
    verdicts = judge_readiness(recipe, version, nodes, ACCELERATORS)
    for verdict in verdicts:
        assert all(name in verdict["reason"] for name in verdict["nodes"])
    return {entry["name"]: (entry["status"], entry["nodes"]) for entry in verdicts if entry["status"] != "passed"}


def test_a_fitting_cluster_passes_every_constraint():
    verdicts = judge_readiness(RECIPE, "v1.34.1", [node()], ACCELERATORS)
    actual = ["v1.34.1", "ubuntu", "24.04", "6.8.0-1024-aws", "NVIDIA-H100-80GB-HBM3"]
    assert [(verdict["status"], verdict["actual"]) for verdict in verdicts] == [("passed", text) for text in actual]


@pytest.mark.parametrize(
    ("odd", "name", "status"),
    [
        ({"image": "Ubuntu 22.04.5 LTS"}, "OS.release.VERSION_ID", "failed"),
        ({"kernel": "5.15.0-1084-aws"}, KERNEL, "failed"),
        ({"kernel": ""}, KERNEL, "error"),
        ({"kernel": "custom"}, KERNEL, "error"),
        ({"gpu": "NVIDIA-A100-SXM4-80GB"}, "accelerator", "error"),
    ],
)
def test_the_odd_node_is_named(odd, name, status):
    assert faults([node(), node("odd", **odd)]) == {name: (status, ["odd"])}


def test_the_server_version():
    assert faults([node()], "v1.32.3") == {"K8s.server.version": ("failed", [])}
    assert faults([node()], "") == {"K8s.server.version": ("error", [])}


def test_what_cannot_be_read_is_an_error():
    assert faults([])["OS.release.ID"] == ("error", [])
    recipe = {"validation": {"readiness": {"constraints": [{"name": "GPU.smi.driver", "value": ">= 570"}]}}}
    assert faults([node()], recipe=recipe) == {"GPU.smi.driver": ("error", [])}


@pytest.mark.parametrize(
    ("image", "labels", "release"),
    [
        ("Ubuntu 24.10", {RELEASE + "VERSION_ID": "22.04"}, ["ubuntu", "24.10"]),
        ("Container-Optimized OS from Google", {RELEASE + "VERSION_ID": "117"}, ["cos", "117"]),
        ("Amazon Linux 2023.7.20250512", {}, ["amzn", "2023"]),
        ("Oracle Linux Server 8.10", {}, ["ol", "8.10"]),
        ("Talos (v1.9.5)", {}, ["talos", "v1.9.5"]),
        ("Homemade 1", {RELEASE + "ID": "own"}, ["own", ""]),
    ],
)
def test_the_release_comes_from_the_kubelet_and_then_from_labels(image, labels, release):
    facts = [NODE_FACTS[f"OS.release.{key}"](node(image=image, labels=labels)) for key in ("ID", "VERSION_ID")]
    assert facts == release


@pytest.mark.parametrize(
    ("accelerator", "product", "other"),
    [
        ("b200", "NVIDIA-GB200", True),
        ("h200", "NVIDIA-GH200-480GB", True),
        ("h100", "nvidia-h100-mega-80gb", False),
        ("rtx-pro-6000", "NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition", False),
        ("gb300", "NVIDIA-GB300", False),
        ("h100", "", False),
    ],
)
def test_gpu_products_match_by_whole_words(accelerator, product, other):
    assert is_other_gpu(node(gpu=product), accelerator, ACCELERATORS) == other
