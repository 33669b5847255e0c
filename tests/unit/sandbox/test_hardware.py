import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.dra_plugin import claims_done, decode_fields, encode_field
from sandbox.profiles import break_files, dress_files, load_profile
from sandbox.standins.nccl_fabric import choose_network, nvlink_clique


def test_a_new_profile_replaces_the_old_ones_host_files(tmp_path):
    node = tmp_path / "node1"
    dress_files(node, load_profile("h100-gke"))
    assert (node / "host/dev/aperture_devices").is_dir()
    dress_files(node, load_profile("gb200-eks"))
    files = [str(path.relative_to(node / "host")) for path in (node / "host").rglob("*") if path.is_file()]
    assert sorted(files) == ["etc/os-release", "proc/driver/nvidia/params"]
    assert not (node / "host/dev/aperture_devices").exists()


def test_broken_host_files_fail_the_preflight_until_the_node_is_dressed_again(tmp_path):
    node, line = tmp_path / "node1", "GrdmaPciTopoCheckOverride: 1\n"
    dress_files(node, load_profile("gb200-eks"))
    break_files(node)
    assert line not in (node / "host/proc/driver/nvidia/params").read_text()
    dress_files(node, load_profile("gb200-eks"))
    assert line in (node / "host/proc/driver/nvidia/params").read_text()


def test_racks_differ_only_in_the_whole_clique_label():
    first, last, following = map(load_profile("gb200-eks").clique_of, ("node1", "node18", "node19"))
    assert first == last != following
    assert first.split(".")[1] == following.split(".")[1]


@pytest.mark.parametrize(
    ("env", "hardware", "network"),
    [
        ({"FI_PROVIDER": "efa"}, "efa", "AWS Libfabric"),
        ({"FI_PROVIDER": "efa", "NCCL_NET_PLUGIN": "none"}, "efa", "Socket"),
        ({}, "efa", "Socket"),
        ({"NCCL_FASTRAK_NUM_FLOWS": "2"}, "tcpxo", "FasTrak"),
        ({}, "infiniband", "IB"),
        ({"NCCL_IB_DISABLE": "1"}, "infiniband", "Socket"),
    ],
)
def test_the_network_follows_from_the_environment(env, hardware, network):
    assert choose_network(env, hardware, {}) == network
    assert choose_network(env, hardware, {"nccl_sockets": True}) == "Socket"


def test_nvlink_between_nodes_can_be_switched_off():
    assert nvlink_clique({}, "rack.1", {}) == "rack.1"
    assert nvlink_clique({"NCCL_MNNVL_ENABLE": "0"}, "rack.1", {}) == ""


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.binary(max_size=40), max_size=4), st.integers(0, 300))
def test_the_dra_plugin_answers_for_every_claim(uids, name_length):
    claims = (encode_field(1, b"default") + encode_field(2, uid) + encode_field(3, b"n" * name_length) for uid in uids)
    answer = claims_done(b"".join(encode_field(1, claim) for claim in claims))
    assert [dict(decode_fields(entry)) for _, entry in decode_fields(answer)] == [{1: uid, 2: b""} for uid in uids]
