"""Fills a role's manifest template. No value passes through the YAML parser, so users' text stays text."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping
from typing import Any

import jinja2
import yaml

from ..errors import GateError
from .kinds import Object

HELD = "__held"
PLACEHOLDER = re.compile(r"__value_(\d+)__")


def literal(text: object) -> str:
    """The kubelet expands $(NAME) in commands, arguments and variables, and reads $$ as $."""
    return str(text).replace("$", "$$")


def env_list(variables: Mapping[str, object]) -> list[Object]:
    return [{"name": name, "value": literal(value)} for name, value in variables.items()]


def strings(mapping: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in mapping.items()}


@jinja2.pass_context
def _hold(context: jinja2.runtime.Context, value: Any) -> str:
    # A copy in plain types; str() makes an undefined name raise.
    context[HELD].append(json.loads(json.dumps(value, default=str)))
    return f"__value_{len(context[HELD]) - 1}__"


@functools.cache
def _compile(template: str) -> jinja2.Template:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, finalize=_hold, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["literal"] = literal
    environment.globals.update(env_list=env_list, strings=strings)
    return environment.from_string(template)


@functools.lru_cache(maxsize=16)
def _parse(text: str) -> list[Any]:
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def _fill(node: Any, held: list[Any]) -> Any:
    if isinstance(node, str):
        whole = PLACEHOLDER.fullmatch(node)
        return held[int(whole[1])] if whole else PLACEHOLDER.sub(lambda match: str(held[int(match[1])]), node)
    if isinstance(node, list):
        return [_fill(item, held) for item in node]
    if isinstance(node, dict):
        filled = [(_fill(key, held), old, _fill(old, held)) for key, old in node.items()]
        # A filled-in value that is null or empty drops its key, which spares the templates a condition for each.
        return {key: new for key, old, new in filled if new == old or new not in (None, [], {})}
    return node


def render(template: str, context: Mapping[str, Any]) -> list[Object]:
    held: list[Any] = []
    try:
        objects = [_fill(item, held) for item in _parse(_compile(template).render({**context, HELD: held}))]
    except (jinja2.TemplateError, yaml.YAMLError) as error:
        raise GateError(f"The role's manifest template cannot be filled: {error}") from None
    for item in objects:
        complete = isinstance(item, dict) and {"apiVersion", "kind", "metadata"} <= item.keys()
        if not (complete and str(item["metadata"].get("name")).startswith(context["name"])):
            raise GateError("Each object in a template needs apiVersion, kind, and a name that starts with {{ name }}.")
    return objects
