import os
import re
import shutil
import subprocess
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.report.page import page
from support.reports import TRAINING, fleet, inference, nccl, report_of

HOSTILE = '"></title></pre><script>document.title="ran"</script><img src="/beacon" onerror="x">'
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def find(self, tag, style=""):
        return [found for name, found in self.elements if name == tag and style in found.get("class", "")]

    def charts(self):
        return [svg["aria-label"] for svg in self.find("svg") if "aria-label" in svg]


def hostile_report():
    report = report_of(inference(throughput=10, notes=[HOSTILE], images=[HOSTILE], leftovers=[HOSTILE]))
    report["recipe"] = {"metadata": {"name": HOSTILE}}
    nodes = fleet(5, failed=[1])
    nodes.fleet["nodes"][1].update(name=HOSTILE, reason=HOSTILE, group=HOSTILE)
    report["checks"] += report_of(nodes, TRAINING)["checks"]
    return report


def test_the_verdict_comes_before_the_limits_and_the_charts():
    html = page(report_of(inference(), phases_not_run=["conformance"]))
    places = [html.index(part) for part in ("<b>Passed", "conformance", "38,000 tokens/s", ">provisional<", "<figure")]
    assert places == sorted(places)
    assert Document(html).charts() == [
        "Time to first token",
        "Throughput over time",
        "Sweep: throughput",
        "Sweep: TTFT p99",
    ]


def test_the_bandwidth_curve_rises_to_above_its_limit():
    document = Document(page(report_of(nccl(480), TRAINING)))
    heights = [float(dot["cy"]) for dot in document.find("circle")]
    assert len(heights) == 25
    assert heights == sorted(heights, reverse=True)
    assert heights[-1] < float(document.find("line", "limit")[0]["y1"]) < heights[0]


@pytest.mark.parametrize(
    "details",
    [
        {},
        {"ttft_histogram": {"edges_ms": [5, 5], "counts": [1]}, "timeline": [{"t": 0, "tokens_per_s": 0}] * 2},
        {"sweep": [{"concurrency": 4, "metrics": {"inference-throughput": 0}}, {"concurrency": 8, "metrics": {}}]},
        {"curve": [{"size_bytes": 8, "busbw": 0}]},
    ],
)
def test_degenerate_data_draws_inside_the_frame(details):
    document = Document(page(report_of(inference(details=details))))
    assert bool(document.charts()) == bool(details)
    for _, attributes in document.elements:
        assert all(0 <= float(attributes[key]) <= 480 for key in ("x", "y", "cx", "cy") if key in attributes)


def test_every_node_of_a_large_fleet_has_a_cell_that_links_to_its_row():
    html = page(report_of(fleet(1024, failed=[7, 900], untested=[3]), TRAINING))
    document = Document(html)
    cells, rows = document.find("a", "cell"), [row["id"] for row in document.find("tr") if "id" in row]
    assert len(rows) == 1024
    assert {cell["href"] for cell in cells} == {f"#{row}" for row in rows}
    assert [cell["title"][:8] for cell in document.find("a", "bad")] == ["gpu-0007", "gpu-0900"]
    assert set(rows[:2]) == {"check0-7", "check0-900"}
    assert len(html) < 600_000


def test_text_stays_text_and_nothing_is_linked():
    html = page(hostile_report())
    document = Document(html)
    assert not document.find("script") + document.find("img")
    assert document.text.count(HOSTILE) >= 7
    links = [attributes[key] for _, attributes in document.elements for key in ("href", "src") if key in attributes]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert not re.search(r"url\(|@import", html)
    assert any("default-src 'none'" in meta.get("content", "") for meta in document.find("meta"))


def test_chromium_shows_the_page_and_asks_for_nothing_else(tmp_path):
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("PERFGATE_REQUIRE_ALL") else pytest.skip)("Chromium is not on PATH")
    (tmp_path / "report.html").write_text(page(hostile_report()), encoding="utf-8")
    asked = []

    class Recorder(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Recorder, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [
            "--headless",
            *QUIET.split(),
            "--disable-sync",
            "--no-proxy-server",
            f"--user-data-dir={tmp_path}/profile",
        ]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        try:
            command = [chromium, *flags, "--dump-dom", f"http://127.0.0.1:{server.server_port}/report.html"]
            dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
        finally:
            server.shutdown()
    document = Document(dom)
    assert asked == ["/report.html"]
    assert document.text.strip().startswith(f"FAILED: {HOSTILE}")
    assert len(document.charts()) == 5
    assert len(document.find("a", "cell")) == 5
    assert not document.find("script")
