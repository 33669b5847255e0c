import base64
import gzip

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.checks import launcher_log
from ansible_collections.perfgate.gpu.plugins.module_utils.cluster.manifests import render
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.redaction import Redactor
from hypothesis import given, settings
from hypothesis import strategies as st

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ name }}-a}\n"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.sampled_from(["{{ 1 }}", "a: b\n---\n", "__value_0__", "1.10", "null", "*a"]))
def test_any_text_stays_text(text):
    template = HEAD + "data:\n  whole: {{ text }}\n  inside: a{{ text }}z\n  listed: [{{ text }}]"
    (item,) = render(template, {"name": "run", "text": text})
    assert item["data"] == {"whole": text, "inside": f"a{text}z", "listed": [text]}


def test_only_filled_in_emptiness_drops_a_key():
    template = HEAD + "spec: {a: {{ none }}, b: {{ [] }}, c: {}, d: {{ 0 }}, e: {{ false }}, f: {g: {{ {} }}}}"
    assert render(template, {"name": "run"})[0]["spec"] == {"c": {}, "d": 0, "e": False}


@pytest.mark.parametrize(
    ("template", "phrase"),
    [(HEAD + "data: {{ missing }}", "'missing' is undefined"), (HEAD.replace("{{ name }}", "fixed"), "starts with")],
)
def test_a_faulty_template_is_refused(template, phrase):
    with pytest.raises(GateError, match=phrase):
        render(template, {"name": "run"})


def test_a_lost_launcher_log_is_read_from_the_termination_message():
    message = base64.b64encode(gzip.compress(b"the table\n")).decode()
    launcher = {"status": {"containerStatuses": [{"state": {"terminated": {"message": message}}}]}}
    assert launcher_log.unpack("", launcher) == ("the table\n", "the table\n")
    assert launcher_log.unpack(f"{launcher_log.BEGIN}shown\n{launcher_log.END}", launcher) == ("shown\n", "shown\n")


def test_secrets_are_masked_in_each_form():
    redactor = Redactor()
    redactor.add("open-sesame")
    shown = redactor.data({"a": ["open-sesame", "b3Blbi1zZXNhbWU=", "nvapi-" + "x" * 30, "sesame"], "n": 1})
    assert shown == {"a": ["********"] * 3 + ["sesame"], "n": 1}
