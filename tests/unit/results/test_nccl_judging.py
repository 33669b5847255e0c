import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.results.nccl_measurement import misfits
from unit.results.nccl_logs import FOOTER, GIB, NET, NVLS, PLAIN, debug, devices, log, measured, on_both_hosts, rows

IB, SOCKET = on_both_hosts("Using network IB"), on_both_hosts("Using network Socket")
LIBFABRIC = on_both_hosts("Using network AWS Libfabric")
CRASH = "gpu-b: Test NCCL failure common.cu:401 'remote process exited'\n"
EXIT_AFTER_WRONG_VALUES = " .. gpu-a pid 41: Test failure common.cu:1189\nsrun: error: gpu-a: task 0: Exited\n"


def clique(size, enabled=1):
    return on_both_hosts(f"MNNVL {enabled} cliqueId 7ffe cliqueSize {size} cliqueRank 0")


def outcome(result):
    return "error" if result.errors else "failed" if result.violations else "valid"


@pytest.mark.parametrize(
    ("evidence", "plain", "net", "nvls"),
    [
        (IB, "valid", "valid", "error"),
        ("", "valid", "error", "error"),
        (debug("NET/IB : Using [0]mlx5_0:1/IB [RO]"), "valid", "error", "error"),
        (SOCKET, "failed", "failed", "error"),
        (IB + debug("Using network Socket", "gpu-b"), "failed", "failed", "error"),
        (debug("Channel 00/0 : 8[0] -> 0[0] [send] via NET/Socket/0"), "failed", "failed", "error"),
        (debug("NET/Socket : Using [0]eth0") + IB, "valid", "valid", "error"),
        (debug("NET/OFI Selected provider is tcp, fabric is x") + LIBFABRIC, "failed", "failed", "error"),
        (debug("NET/OFI Selected Provider is efa") + LIBFABRIC + debug("NVLS comm 0x5f"), "valid", "valid", "error"),
        (SOCKET + clique(16), "valid", "error", "valid"),
        (IB + clique(16), "valid", "error", "valid"),
        (IB + clique(16, enabled=0), "valid", "valid", "error"),
        (IB + clique(8), "valid", "valid", "failed"),
        (SOCKET + clique(12) + clique(4), "failed", "error", "failed"),
    ],
)
def test_transport_under_each_check(evidence, plain, net, nvls):
    assert [outcome(measured(log(evidence=evidence), check)) for check in (PLAIN, NET, NVLS)] == [plain, net, nvls]


def test_sockets_are_named_and_allowed_only_for_the_plain_check_without_rdma():
    assert "sockets" in measured(log(evidence=SOCKET)).violations[0]
    assert outcome(measured(log(evidence=SOCKET), rdma=False, own_run=True)) == "valid"
    assert outcome(measured(log(evidence=SOCKET), NET, rdma=False)) == "failed"


def test_evidence_counts_before_the_banner_and_after_the_footer_but_not_for_another_run():
    for text in (IB + log(evidence=""), log(evidence="") + IB):
        assert outcome(measured(text, NET, own_run=True)) == "valid"
    assert outcome(measured(log() + log(evidence=""), NET)) == "error"


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (log(evidence=""), "unproven"),
        (log(evidence=debug("Using network IB")), "1 of 2 hosts"),
        (log(table=rows(wrong=("N/A", "N/A"))), "unchecked"),
        (log(validation=0), "unchecked"),
    ],
)
def test_what_a_saved_log_only_notes_is_an_error_in_our_own_run(text, word):
    saved = measured(text)
    assert outcome(saved) == "valid"
    assert word in saved.notes[0]
    assert word in measured(text, own_run=True).errors[0]


def test_wrong_values_in_a_small_row_fail_and_their_exit_is_no_crash():
    table = rows({8: 0.0}, wrong=("0", "1.2e+06")) + rows()
    result = measured(log(table=table, footer=FOOTER.replace("0 OK", "2 FAILED")) + EXIT_AFTER_WRONG_VALUES)
    assert (outcome(result), result.details["wrong"]) == ("failed", 1_200_000)


@pytest.mark.parametrize(
    "text",
    [
        log(footer=FOOTER.replace("0 OK", "2 FAILED")),
        log(table=rows(wrong=("3", "0"))),
        log(program="all_gather_perf", table=rows(wrong=("3", "0"))) + log(),
    ],
)
def test_any_sign_of_wrong_values_fails(text):
    assert outcome(measured(text)) == "failed"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (log(footer=""), "stopped after the row for 8589934592 bytes"),
        (log(table="", footer="") + log(), "footer is missing"),
        (log() + CRASH, "remote process exited"),
        (CRASH + log(), "remote process exited"),
        (log() + "mpirun noticed that process rank 9 on node gpu-b exited on signal 9 (Killed).\n", "signal 9"),
        (log(table="gpu-a:41:77 [0] ib.cc:9 NCCL WARN retry exceeded\n" + CRASH, footer=""), "retry exceeded"),
        (log(ranks=devices(1, 1), table=rows({GIB: 0.0})), "one rank"),
        (log(table=rows().replace("375.00", "  -nan")), "no usable bus bandwidth"),
        (log(table=rows()[:-30] + "\n"), "cannot be read"),
    ],
)
def test_an_invalid_log_says_why(text, words):
    assert words in measured(text).errors[0]


def test_a_warning_alone_is_no_failure():
    assert outcome(measured("gpu-a:41:77 [0] x.cc:9 NCCL WARN Cuda failure x.cc:9 'no'\n" + log())) == "valid"


def test_the_log_must_confirm_the_plan():
    assert outcome(measured(log(), ranks=16, hosts=2, own_run=True)) == "valid"
    assert measured(log(), ranks=32).errors == ["32 ranks were planned, but the log shows 16."]
    assert measured(log(), hosts=4).errors == ["4 hosts were planned, but the log shows 2."]
    assert outcome(measured(log(ranks=""), ranks=16)) == "error"


def test_a_short_sweep_names_the_size_judged():
    assert f"Judged at {GIB} bytes" in measured(log(table=rows({GIB: 390.0}))).notes[0]


@pytest.mark.parametrize(
    ("text", "stated", "words"),
    [
        (log(ranks=devices(1), evidence=debug("Using network Socket")), {}, "one host (gpu-a)"),
        (log(ranks="", evidence="", table=rows(factor=1.75)), {}, "more than one host"),
        (log(), {"nodes": 4}, "is from 2 hosts"),
        (log(ranks=""), {"nodes": 2}, "does not list"),
        (log(ranks=devices().replace("1 Group  0", "1 Group  1")), {}, "split into groups"),
        (log() + log(table=rows({GIB: 20.0})), {}, "differ"),
    ],
)
def test_a_valid_log_can_still_misfit_the_gate(text, stated, words):
    result = measured(text)
    assert (outcome(result), result.metrics) == ("valid", {PLAIN: 375.0})
    (misfit,) = misfits(result.details, stated)
    assert words in misfit


def test_a_fitting_log_has_no_misfit():
    assert misfits(measured(log()).details, {"nodes": 2}) == []
