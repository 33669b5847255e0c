"""Keeps credentials out of everything that a run prints or saves."""

from __future__ import annotations

import base64
import re
from typing import Any

MASK = "********"
# Masking a shorter value would garble ordinary words and numbers.
SHORTEST_SECRET = 6
# Keys that reach a pod by a route that we never see.
KNOWN_SHAPES = re.compile(r"nvapi-[\w-]{20,}|\bhf_[A-Za-z0-9]{30,}|(?<=Bearer )[\w.~+/=-]{16,}")


class Redactor:
    def __init__(self) -> None:
        self._secrets: tuple[str, ...] = ()

    def add(self, secret: str | None) -> None:
        if secret and len(secret) >= SHORTEST_SECRET and secret not in self._secrets:
            forms = {*self._secrets, secret, base64.b64encode(secret.encode()).decode()}
            self._secrets = tuple(sorted(forms, key=len, reverse=True))

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return KNOWN_SHAPES.sub(MASK, text)

    def data(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.data(item) for item in value]
        return value
