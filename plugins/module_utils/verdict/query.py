"""JMESPath queries on a check's full results. The library is imported on use, since few recipes have one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import GateError

MAX_LENGTH = 500


def compile_query(query: str) -> Any:
    import jmespath

    if len(query) > MAX_LENGTH:
        raise GateError(f"the query is longer than {MAX_LENGTH} characters")
    try:
        return jmespath.compile(query)
    except (ValueError, RecursionError) as error:
        raise GateError(
            f"the query '{query}' is not valid JMESPath: {str(error).splitlines()[0].rstrip(':')}"
        ) from None


def pick(query: str, metrics: Mapping[str, Any], details: Mapping[str, Any]) -> Any:
    compiled = compile_query(query)
    try:
        value = compiled.search({**metrics, "metrics": dict(metrics), **details})
    except (ValueError, TypeError, ArithmeticError) as error:
        raise GateError(f"the query '{query}' failed: {error}") from None
    # A filter gives a list even when one row fits.
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None or value == []:
        raise GateError(f"the query '{query}' found nothing")
    if isinstance(value, list | dict):
        raise GateError(f"the query '{query}' found several values, and a limit needs one")
    return value
