import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.cluster.choice import (
    Needs,
    NoNodes,
    Scope,
    freest_node,
    like_nodes,
    survey,
)
from ansible_collections.perfgate.gpu.plugins.module_utils.cluster.inventory import count_free
from ansible_collections.perfgate.gpu.plugins.module_utils.cluster.nodes import gpu_nodes, gpus_requested
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError

EFA = "vpc.amazonaws.com/efa"
H100 = {"nvidia.com/gpu.product": "NVIDIA-H100"}


def node(name, gpus=8, labels=H100, ready=True, spec=None, **resources):
    amounts = {"nvidia.com/gpu": str(gpus), **resources} if gpus is not None else {}
    conditions = [{"type": "Ready", "status": str(ready)}]
    status = {"capacity": amounts, "allocatable": amounts, "conditions": conditions}
    return {"metadata": {"name": name, "labels": labels}, "spec": spec or {}, "status": status}


def read(*objects, free=None):
    nodes = gpu_nodes(objects, {}, {})
    for each in nodes:
        each.free = (free or {}).get(each.name, each.offered)
    return nodes


def pod(*gpus, init=(), sidecar=()):
    def container(count, **more):
        return {"resources": {"limits": {"nvidia.com/gpu": str(count)}}, **more}

    starters = [*map(container, init), *(container(count, restartPolicy="Always") for count in sidecar)]
    return {"spec": {"containers": list(map(container, gpus)), "initContainers": starters}}


@pytest.mark.parametrize(
    "labels",
    [
        H100,
        {"nvidia.com/gpu.present": "true"},
        {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb"},
        {"node.kubernetes.io/instance-type": "p6e-gb200.36xlarge"},
        {"node.kubernetes.io/instance-type": "Standard_ND96isr_H100_v5"},
    ],
)
def test_a_node_with_a_dead_device_plugin_is_still_a_gpu_node(labels):
    plain = node("cpu", None, {"node.kubernetes.io/instance-type": "m5.large", "nvidia.com/gpu.present": "false"})
    (found,) = read(node("dead", None, labels), plain)
    assert "device plugin" in found.shortage


def test_a_shortage_is_told_by_labels_or_by_peers_of_the_same_shape():
    smaller_type = {**H100, "node.kubernetes.io/instance-type": "p5.4xlarge"}
    labelled = {"nvidia.com/gpu.product": "A", "nvidia.com/gpu.count": "4"}
    nodes = read(node("a"), node("b", 7), node("c", 1, smaller_type), node("d", 3, labelled))
    assert survey(nodes, Scope(), Needs()).short_of_gpus == {
        "b": "offers 7 GPUs, but its peer a has 8",
        "d": "offers 3 GPUs, but its labels and capacity say 4",
    }


def test_the_survey_gives_each_unused_node_a_reason():
    cordon = {"unschedulable": True, "taints": [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]}
    taints = [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}, {"key": "x", "effect": "PreferNoSchedule"}]
    nodes = read(
        node("cordoned", spec=cordon, **{EFA: "32"}),
        node("down", ready=False),
        node("few-nics", **{EFA: "31"}),
        node("good", spec={"taints": taints}, **{EFA: "32"}),
        node("sliced", 32, {**H100, "nvidia.com/gpu.replicas": "4"}),
    )
    needs = Needs({EFA: "all"})
    found = survey(nodes, Scope(), needs)
    assert [each.name for each in found.usable] == ["good"]
    assert found.unavailable.keys() == {"cordoned", "down", "sliced"}
    assert "31" in found.short_of_nics["few-nics"]
    assert [each.name for each in survey(nodes, Scope(names=["cordoned"]), needs).usable] == ["cordoned"]
    with pytest.raises(GateError, match="Did you mean 'good'"):
        survey(nodes, Scope(names=["god"]), needs)


def test_the_freest_node_is_found_without_reading_past_an_idle_one():
    nodes = iter(read(*map(node, "abcde"), free={"a": 3, "b": 0}))
    assert freest_node(nodes, {}).name == "c"
    assert [each.name for each in nodes] == ["e"]


def test_nvls_stays_inside_one_whole_clique_label():
    cliques = {"a": "rack-1.7", "b": "rack-2.7", "c": "rack-2.7", "d": "rack-1.7"}
    nodes = read(*(node(name, 4, {"nvidia.com/gpu.clique": clique}) for name, clique in cliques.items()), free={"c": 3})
    assert [each.name for each in like_nodes(nodes, 2, Needs(clique=True), {})] == ["a", "d"]
    with pytest.raises(NoNodes, match="c is busy"):
        like_nodes(nodes[:3], 2, Needs(clique=True), {})


@pytest.mark.parametrize(("spec", "count"), [(pod(1, 2), 3), (pod(1, init=[4]), 4), (pod(1, init=[1], sidecar=[2]), 3)])
def test_gpus_are_counted_as_the_scheduler_does(spec, count):
    assert gpus_requested(spec) == count


@pytest.mark.parametrize(
    ("by_plugin", "by_claims", "free", "dra"), [(0, 3, 5, True), (2, 0, 6, False), (2, 3, 0, True)]
)
def test_a_node_with_both_allocators_uses_only_one(by_plugin, by_claims, free, dra):
    class Pods:
        def items(self, *_, **__):
            return [pod(by_plugin)]

    (both,) = gpu_nodes([node("a")], {"a": 8}, {"a": by_claims})
    count_free(Pods(), both)
    assert (both.free, both.dra) == (free, dra)
