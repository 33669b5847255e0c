import io
import json
import subprocess
import tracemalloc

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.results import nccl
from ansible_collections.perfgate.gpu.plugins.module_utils.results.nccl_measurement import measure
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.results.nccl_logs import (
    CURVE,
    FOOTER,
    GIB,
    HEADER,
    NVLS,
    PLAIN,
    debug,
    devices,
    log,
    measured,
    on_both_hosts,
    pieces,
    rows,
)

PREFIXES = [
    "",
    "[1,0]<stdout>:",
    "[job-7@1,0]<stdout>: ",
    "  0: ",
    "[0] ",
    "2026-03-01T10:00:00.123456789+05:30 ",
    "2026-03-01T10:00:00Z stdout F ",
    "[pod/launcher-x1/main] ",
    "Mar  1 10:00:00 login 12 ",
    "1772359200 ",
]
OLD_HEADER = HEADER.replace("   root", "").replace("#wrong", "error")
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def test_reads_the_out_of_place_bandwidth_at_the_largest_size():
    result = measured(log(evidence=on_both_hosts("Using network IB") + debug("NCCL version 2.27.7+cuda12.8")))
    assert (result.metrics, result.errors, result.violations, result.notes) == ({PLAIN: 375.0}, [], [], [])
    assert result.details["load"] == {"ranks": 16, "hosts": 2, "size_bytes": 8 * GIB}
    assert {point["size_bytes"]: point["busbw"] for point in result.details["curve"]} == CURVE
    assert result.details["curve"][-1]["busbw_in_place"] == 382.5
    assert result.details["nccl_version"] == "2.27.7+cuda12.8"


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("line", ["{}\n", "{}\r\n", "{}\r", "\x1b[0;32m{}\x1b[0m\n", "{}\n\n"])
def test_prefixes_line_ends_and_colours_change_nothing(prefix, line):
    assert measured("\ufeff" + "".join(line.format(prefix + text) for text in log().splitlines())) == measured(log())


def test_lines_read_the_same_as_a_file():
    assert measure(nccl.read_log(log().encode().splitlines()), PLAIN) == measured(log())


@quick
@given(
    interrupted=st.lists(st.booleans(), min_size=9, max_size=9),
    host=st.sampled_from(["gpu-a", "0a1b2c3d", "7e55", "[0] gpu-a", "[2026-03-01 10:00:00] gpu-a"]),
    prefix=st.sampled_from(PREFIXES[:8]),
    wrong=st.sampled_from(["0", "N/A"]),
)
def test_debug_lines_inside_rows_change_nothing(interrupted, host, prefix, wrong):
    noise = debug("512 Bytes -> Algo 0 proto 0 time 25.25", host) + debug("Channel 00/02 :    0   1   2   3")
    flags = iter(interrupted)
    table = "".join(
        "".join(piece + noise * next(flags) for piece in pieces(size, busbw, wrong=(wrong, wrong))) + "\n"
        for size, busbw in CURVE.items()
    )
    text = "".join(prefix + line for line in log(table=table).splitlines(keepends=True))
    assert measured(text) == measured(log(table=rows(wrong=(wrong, wrong))))


def test_wrong_values_survive_an_interruption():
    start, first, second = pieces(8 * GIB, 375.0, wrong=("0", "12"))
    result = measured(log(table=start + debug("x") + first + debug("x") + second + debug("x") + "\n"))
    assert result.details["wrong"] == 12


def test_a_row_after_a_debug_line_that_was_cut_short_is_read():
    table = rows({GIB: 390.0}) + debug("Channel 00/0 : 8[0] ->").rstrip() + rows({8 * GIB: 375.0})
    assert measured(log(table=table)).metrics == {PLAIN: 375.0}


@pytest.mark.parametrize("cut", range(len(rows({8 * GIB: 375.0})) - 1))
def test_a_row_broken_anywhere_is_read_right_or_refused(cut):
    row = rows({8 * GIB: 375.0})
    result = measured(log(table=rows({GIB: 390.0}) + row[:cut] + debug("Connected all rings") + row[cut:]))
    assert result.errors or result.metrics == {PLAIN: 375.0}


@quick
@given(st.integers(0, log().index("Avg bus")))
def test_a_log_cut_before_its_footer_is_an_error(length):
    result = measured(log()[:length])
    assert result.errors
    assert not result.metrics


@quick
@given(st.lists(st.tuples(st.integers(0, len(log())), st.sampled_from(["nan", "\n", " inf ", "9e+999", "\0", "#"]))))
def test_damage_never_crashes_the_reader_or_spoils_the_json(edits):
    text = log()
    for position, insert in edits:
        text = text[:position] + insert + text[position + len(insert) :]
    result = measured(text)
    assert result.metrics or result.errors
    json.dumps([result.metrics, result.details], allow_nan=False)


@pytest.mark.parametrize(
    ("header", "table"),
    [
        (OLD_HEADER, rows(lead="float     sum", wrong=("2e-07", "0e+00"))),
        (OLD_HEADER, rows(lead="half     sum", wrong=("4e-03", "4e-03"))),
        (
            "#  bytes   N   type   op   time  algbw  busbw   res   time  algbw  busbw   res\n",
            rows(lead="char   sum", wrong=("0e+00", "0e+00")),
        ),
        (HEADER.replace("time", "cputime"), rows()),
        (HEADER.replace("\n", "  timestamp\n"), rows().replace("\n", "  2026-03-01 10:00:00\n")),
        (HEADER.replace("#wrong", "#wrong  i_min  i_max  i_p99  i_cv%"), rows(extra="  1.00  2.00  3.00  0.40")),
        (HEADER, rows(lead="f8e4m3     avg      -1")),
        (HEADER, rows(lead="bfloat16     mulsum      -1")),
        (HEADER, rows({0: 0.0}) + rows().replace("42949.7", "4.3e+04")),
        (HEADER, rows(dict(reversed(CURVE.items())))),
    ],
)
def test_columns_come_from_the_header(header, table):
    result = measured(log(header=header, table=table))
    assert (result.metrics, result.errors, result.violations) == ({PLAIN: 375.0}, [], [])


def test_a_large_rounding_error_in_the_old_layout_is_a_wrong_value():
    result = measured(log(header=OLD_HEADER, table=rows(lead="float     sum", wrong=("2e-07", "3e-01"))))
    assert "wrong values" in result.violations[0]


OTHER_COLLECTIVES = {
    "named": log(program="sendrecv_perf", table=rows({16 * GIB: 900.0}, factor=1)),
    "reduce-scatter": log(table=rows({16 * GIB: 900.0}, factor=15 / 16)),
    "reduce-scatter, no device list": log(ranks="", table=rows({16 * GIB: 900.0}, factor=63 / 64)),
    "all-gather": log(table=rows({16 * GIB: 900.0}, lead="float    none      -1")),
    "old all-gather": log(header=OLD_HEADER.replace("redop", ""), table=rows({16 * GIB: 900.0}, lead="float")),
    "reduce": log(ranks=devices(2, 1), table=rows({16 * GIB: 900.0}, factor=1, lead="float     sum       0")),
    "send-receive": log(table=rows({16 * GIB: 900.0}, factor=1)),
    "send-receive of two": log(ranks=devices(2, 1), table=rows({16 * GIB: 900.0}, factor=1, wrong=("0", "N/A"))),
}


@pytest.mark.parametrize("other", OTHER_COLLECTIVES.values(), ids=OTHER_COLLECTIVES)
def test_other_collectives_are_never_judged(other):
    assert "no all-reduce table" in measured(other).errors[0]
    assert measured(other + log() + other) == measured(log())


def test_two_ranks_of_an_unnamed_all_reduce_are_recognised():
    assert measured(log(ranks=devices(2, 1), table=rows(factor=1))).metrics == {PLAIN: 375.0}


@pytest.mark.parametrize(
    "join", [lambda *tables: log(table="".join(tables)), lambda *t: "".join(log(table=x) for x in t)]
)
def test_the_slowest_of_repeated_sweeps_is_judged(join):
    result = measured(join(rows(), rows({8 * GIB: 120.0}), rows()))
    assert result.metrics == {PLAIN: 120.0}
    assert "measured 3 times" in result.notes[0]


@pytest.mark.parametrize(
    ("listed", "ranks"),
    [(devices().splitlines(keepends=True)[-1], 16), (devices(1, 1) + "...\n", None), ("", None)],
)
def test_an_excerpt_of_the_device_list_is_not_one_host(listed, ranks):
    result = measured(log(ranks=listed, evidence=""))
    assert (result.errors, result.details["load"].get("ranks"), result.details["spans_hosts"]) == ([], ranks, True)


def test_a_filter_by_the_evidence_pattern_loses_nothing():
    evidence = (
        on_both_hosts("Using network Socket")
        + debug("MNNVL 1 cliqueId 7 cliqueSize 16 cliqueRank 0")
        + debug("NCCL_ALGO set by environment to Ring")
        + debug("NCCL version 2.27.7")
    )
    noise = debug("Channel 00/02 :    0   1")
    text = log(evidence=evidence + noise, table=noise.join(pieces(8 * GIB, 375.0)) + "\n")
    program = f"!/ NCCL INFO / || /{nccl.EVIDENCE_PATTERN.replace('/', r'[/]')}/"
    kept = subprocess.run(["awk", program], input=text, capture_output=True, text=True, check=True).stdout
    assert kept.count("Channel") == 2
    assert measured(kept, NVLS) == measured(text, NVLS)
    assert measured(kept, NVLS).details["settings"] == {"NCCL_ALGO": "Ring"}


def test_a_very_long_line_takes_bounded_memory():
    source = io.BytesIO(log(table="x" * 30_000_000 + rows()).encode())
    tracemalloc.start()
    result = measure(nccl.read_log(source), PLAIN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.details["curve"]) == 3
    assert peak < 10_000_000


@pytest.mark.parametrize(
    ("limit", "text"),
    [("MAX_ROWS", log(table=rows() * 7)), ("MAX_RUNS", (HEADER + FOOTER) * 21), ("MAX_RANK_LINES", devices(4))],
)
def test_a_log_past_a_limit_is_refused(monkeypatch, limit, text):
    monkeypatch.setattr(nccl, limit, 20)
    with pytest.raises(GateError, match="more than 20"):
        measured(text)
