"""Waiting for a server, failing fast, addressing it, and keeping secrets."""

import base64
import datetime
import ipaddress
import json
import socket
import ssl

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen import probe
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/team a", "/team%20a/v1/chat/completions"),
        ("/openai/chat/completions?api-version=1", "/openai/chat/completions?api-version=1"),
    ],
)
def test_urls_with_and_without_v1(scripted, measure, suffix, path):
    server = scripted()
    assert measure(server.url.replace("127.0.0.1", "localhost") + suffix)["errors"] == []
    assert set(server.paths) == {path, path.replace("chat/completions", "models")}


def test_waits_through_a_frontend_whose_worker_has_not_registered(scripted, measure):
    def script(call):
        if len(server.paths) <= 2:
            call.reply(503, "starting")
        elif len(server.paths) <= 6:
            call.reply(404, "Model not found")
        else:
            call.complete()

    server = scripted(script, models=[])
    assert measure(server.url)["errors"] == []


def test_asks_the_server_for_its_model(scripted, measure):
    server = scripted(models=["org/only"])
    assert measure(server.url, model="")["details"]["load"]["model"] == "org/only"
    assert {body["model"] for body in server.load} == {"org/only"}


def test_does_not_choose_between_models(scripted, measure):
    [error] = measure(scripted(models=["a", "b"]).url, model="")["errors"]
    assert "name one: a, b" in error


def test_a_wrong_model_fails_at_once_and_names_the_right_one(standin, measure):
    [error] = measure(standin(), model="other")["errors"]
    assert "does not serve the model 'other'; it serves m." in error


def test_a_server_that_answers_to_any_name_is_not_taken_for_the_named_model(scripted, measure):
    result = measure(scripted(models=["tiny"]).url, model="large")
    assert "does not serve the model 'large'; it serves tiny." in result["errors"][0]
    assert result["metrics"] == {}


@pytest.mark.parametrize(("status", "measured"), [(404, True), (400, True), (429, False), (503, False)])
def test_an_unlisted_alias_is_measured_only_when_the_server_routes_by_name(scripted, measure, status, measured):
    server = scripted(lambda call: call.complete() if call.body["model"] == "alias" else call.reply(status, "no"))
    assert (measure(server.url, model="alias")["errors"] == []) is measured


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (lambda call: call.reply(401, "bad key"), "check the API key. HTTP 401: bad key"),
        (lambda call: call.reply(403, "no"), "check the API key"),
        (lambda call: call.reply(404, "<html>"), "not an OpenAI-compatible API"),
        (lambda call: call.reply(400, "prompt too long"), "HTTP 400: prompt too long"),
        (lambda call: call.reply(307, "", "Location: /elsewhere\r\n"), "redirect, which is not followed"),
        (lambda call: call.reply(200, {"choices": []}), "not a stream"),
        (lambda call: call.send("SSH-2.0\r\n"), "not HTTP"),
    ],
)
def test_a_hopeless_reply_does_not_wait_for_the_time_out(scripted, measure, script, message):
    server = scripted(script, models=None)
    result = measure(server.url)
    assert message in result["errors"][0]
    assert not result["errors"][0].startswith("timed out")
    assert result["metrics"] == {}
    assert "/elsewhere" not in server.paths


def test_a_closed_port_times_out_with_the_reason(measure):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        [error] = measure(f"http://127.0.0.1:{unused.getsockname()[1]}", ready_timeout=0.5)["errors"]
    assert error.startswith("timed out waiting for a first completion")
    assert "Connection refused" in error


def test_a_connection_that_is_dropped_is_tried_afresh(measure, monkeypatch):
    monkeypatch.setattr(probe, "CONNECT_S", 0.1)
    # Linux drops connections to a listener whose queue is full.
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        [error] = measure(f"http://127.0.0.1:{full.getsockname()[1]}", ready_timeout=1)["errors"]
    assert error.endswith("last reply: stalled: no connection in 0.1 s")


@pytest.mark.parametrize("field", ["ignore_eos", "stream_options", "max_tokens", "max_completion_tokens"])
def test_drops_only_the_field_that_a_server_refuses(scripted, measure, field):
    server = scripted(lambda call: call.reply(400, "unknown field") if field in call.body else call.complete())
    result = measure(server.url)
    assert (result["errors"], result["metrics"]["inference-error-rate"]) == ([], 0)
    assert {"ignore_eos", "stream_options"} - {field} <= set(server.load[0])
    assert any("refuses ignore_eos" in note for note in result["notes"]) == (field == "ignore_eos")


@pytest.mark.parametrize("wanted", [128, 50_000])
def test_the_prompt_is_sized_by_the_servers_own_count(scripted, measure, wanted):
    def script(call):
        call.begin()
        call.tokens(call.limit)
        call.finish_stream(call.limit, prompt_tokens=30 + round(1.4 * len(call.prompt.split())))

    result = measure(scripted(script).url, input_tokens=wanted)
    assert result["details"]["tokens"]["input_mean"] == pytest.approx(wanted, abs=2)


def test_prompts_follow_the_seed_but_never_share_a_prefix(scripted, measure):
    def prompts(seed):
        server = scripted()
        measure(server.url, seed=seed, warmup=2, repeats=2, sweep=[1, 4])
        return [body["messages"][0]["content"].split() for body in server.load]

    first, again, other = prompts(1), prompts(1), prompts(2)
    openings = [tuple(words[:5]) for words in first + again + other]
    assert len(set(openings)) == len(openings) > 100
    assert sorted(words[4:] for words in first) == sorted(words[4:] for words in again)
    assert sorted(words[4:] for words in first) != sorted(words[4:] for words in other)


@pytest.mark.parametrize("during_load", [False, True])
@pytest.mark.parametrize("key", ["", 'sk-"secret"/key\n'])
def test_secrets_reach_the_server_and_nothing_else(scripted, measure, key, during_load):
    heads, lines = [], []

    def echo(call):
        heads.append(call.head)
        if during_load and not call.number:
            return call.complete()
        sent = call.head.split("Authorization: ")[1].split("\r")[0]
        return call.reply(401, f"{sent} {json.dumps(sent)} {call.path} secret-token secret-user:secret@word")

    url = scripted(echo).url.replace("//", "//secret-user:secret%40word@") + "/v1?token=secret-token"
    shown = json.dumps([measure(url, key, lines.append), lines])
    basic = base64.b64encode(b"secret-user:secret@word").decode()
    assert f"Authorization: {'Bearer ' + key.strip() if key else 'Basic ' + basic}\r\n" in heads[0]
    assert "HTTP 401" in shown
    assert "secret" not in shown
    assert basic not in shown


@pytest.mark.parametrize(
    ("url", "changes", "message"),
    [
        ("localhost:8000", {}, "must be a URL"),
        ("ftp://user:secret@localhost", {}, "must be a URL"),
        ("http://user:secret/x@localhost", {}, "must be a URL"),
        ("http://localhost:1/secret@localhost", {}, "has an @"),
        ("http://localhost:99999", {}, "must be a URL"),
        ("http://local host", {}, "must be a URL"),
        ("http://localhost", {"api_key": "secret\r\nX: y"}, "line break"),
        ("https://localhost", {"ca_pem": "nonsense"}, "not in PEM format"),
        ("http://localhost", {"concurrency": 0}, "concurrency must be from 1"),
        ("http://localhost", {"sweep": [10**9]}, "each sweep step"),
        ("http://localhost", {"objectives": {"tpot": 5}}, "not a latency objective"),
        ("http://localhost", {"timeout": float("nan")}, "timeout must be above 0"),
    ],
)
def test_bad_input_is_refused_before_any_traffic(measure, monkeypatch, url, changes, message):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("tried to connect"))
    [error] = measure(url, **changes)["errors"]
    assert message in error
    assert "secret" not in error


@pytest.fixture
def private_ca(tmp_path):
    """A server context for 127.0.0.1, and the certificate of the CA that signed it."""
    authority, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def certificate(name, owner, *extensions):
        names = x509.Name.from_rfc4514_string("CN=ca"), x509.Name.from_rfc4514_string(f"CN={name}")
        builder = x509.CertificateBuilder(*names, owner.public_key(), x509.random_serial_number(), now - day, now + day)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(authority, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, False, False, False)
    identifier = x509.SubjectKeyIdentifier.from_public_key(authority.public_key())
    ca = certificate("ca", authority, x509.BasicConstraints(True, None), signs_certificates, identifier)
    leaf = certificate(
        "server",
        key,
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]),
        x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(identifier),
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "server.pem").write_bytes(leaf + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return context, ca.decode()


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_tls_with_a_private_ca(scripted, measure, private_ca, version):
    context, ca = private_ca
    context.maximum_version = version
    bundle = "\ufeff# Autorité\r\n" + ca.replace("\n", "\r\n")
    result = measure(scripted(tls=context).url, ca_pem=bundle, warmup=2, input_tokens=20_000)
    assert (result["errors"], result["details"]["samples"]) == ([], 8)


def test_tls_checks_the_issuer_and_the_name_unless_told_not_to(scripted, measure, private_ca):
    context, ca = private_ca
    url = scripted(tls=context).url
    assert "certificate verify failed" in measure(url)["errors"][0]
    assert "Hostname mismatch" in measure(url.replace("127.0.0.1", "localhost"), ca_pem=ca)["errors"][0]
    assert measure(url, verify_tls=False)["errors"] == []
