"""The server under test: where it is, how to address it, and which secrets must not be repeated."""

from __future__ import annotations

import binascii
import json
import re
import socket
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import SplitResult, quote, unquote, unquote_plus, urlsplit

from .spec import LoadError, LoadSpec

if TYPE_CHECKING:
    import ssl

CHAT_PATH = "/chat/completions"
MODELS_PATH = "/models"
DEFAULT_PORTS = {"http": 80, "https": 443}
URL_PUNCTUATION = "/%:@!$&'()*+,;=?"
# Shorter parts of a URL are hidden only with their surroundings: blanking every "1" would garble a reply.
MIN_SECRET_PART = 4
MAX_QUOTE = 300


class Address(NamedTuple):
    family: int
    sockaddr: Any


class Target:
    def __init__(self, spec: LoadSpec, api_key: str) -> None:
        url = _parse_url(spec.url)
        api_key = api_key.strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise LoadError("the API key has a line break or a character outside ASCII")
        self.host = url.hostname or ""
        self.port = url.port or DEFAULT_PORTS[url.scheme]
        self.tls = _tls_context(spec) if url.scheme == "https" else None
        userinfo, _, authority = url.netloc.rpartition("@")
        self._base = _base_path(quote(url.path, URL_PUNCTUATION))
        self._query = "?" + quote(url.query, URL_PUNCTUATION) if url.query else ""
        self.url = f"{url.scheme}://{authority}{self._base}"

        user, password = unquote(url.username or ""), unquote(url.password or "")
        basic = binascii.b2a_base64(f"{user}:{password}".encode(), newline=False).decode() if userinfo else ""
        self._headers = f"Host: {authority}\r\nUser-Agent: perfgate\r\nAccept-Encoding: identity\r\n"
        if api_key or basic:
            self._headers += f"Authorization: {'Bearer' if api_key else 'Basic'} {api_key or basic}\r\n"
        parts = [user, *(pair.split("=", 1)[-1] for pair in url.query.split("&"))]
        secrets = [api_key, basic, userinfo, password, url.query]
        self._secrets = _spellings(secrets + [part for part in parts if len(part) >= MIN_SECRET_PART])

    def resolve(self) -> list[Address]:
        found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        return [Address(entry[0], entry[4]) for entry in found]

    def models_request(self) -> bytes:
        return f"GET {self._base}{MODELS_PATH}{self._query} HTTP/1.1\r\n{self._headers}\r\n".encode()

    def chat_head(self) -> bytes:
        """A chat request up to the value of its Content-Length."""
        return (
            f"POST {self._base}{CHAT_PATH}{self._query} HTTP/1.1\r\n{self._headers}"
            "Accept: text/event-stream\r\nContent-Type: application/json\r\nContent-Length: "
        ).encode()

    def quote(self, text: str) -> str:
        """The server's words as one short line that is safe to show."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        line = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text[: 4 * MAX_QUOTE]).strip()
        return line if len(line) <= MAX_QUOTE else line[:MAX_QUOTE] + "..."


def _parse_url(text: str) -> SplitResult:
    # The messages leave the URL out: where it does not parse, nobody can tell which part is a password.
    try:
        url = urlsplit(text.strip())
        valid = url.scheme in DEFAULT_PORTS and url.port != 0 and (url.hostname or "").encode("idna")
    except ValueError:
        valid = False
    if not valid or re.search(r"[^!-~]", url.netloc.rpartition("@")[2]):
        raise LoadError("the endpoint must be a URL such as http://host:8000 or https://host/v1")
    if "@" in url.path + url.fragment:
        raise LoadError("the endpoint has an @ after its host; write a password's / and # as %2F and %23")
    return url


def _base_path(path: str) -> str:
    path = path.rstrip("/")
    if path.endswith(CHAT_PATH):
        return path.removesuffix(CHAT_PATH)
    return path if path.endswith("/v1") else path + "/v1"


def _spellings(secrets: list[str]) -> list[str]:
    """Each secret as a server might echo it, longest first."""
    plain = {form for secret in secrets if secret for form in (secret, unquote(secret), unquote_plus(secret))}
    forms = set(plain)
    for secret in plain:
        escaped = json.dumps(secret)[1:-1]
        forms |= {escaped, escaped.replace("/", "\\/"), quote(secret, ""), quote(secret, URL_PUNCTUATION)}
    return sorted(forms, key=len, reverse=True)


def _tls_context(spec: LoadSpec) -> ssl.SSLContext:
    import ssl  # a third of the generator's memory, which plain HTTP does without

    context = ssl.create_default_context()
    if spec.ca_pem:
        try:
            # Bundles carry comments in any language, and OpenSSL is handed ASCII only.
            context.load_verify_locations(cadata=spec.ca_pem.encode("ascii", "ignore").decode())
        except (ssl.SSLError, ValueError) as error:
            raise LoadError(f"the CA certificate is not in PEM format: {error}") from error
    if not spec.verify_tls:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context
