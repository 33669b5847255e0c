"""Small recipe files for tests."""

import textwrap

from support.playbooks import ROOT

SHIPPED = ROOT / "recipes"
NCCL = "nccl-all-reduce-bw"


def write_overlay(folder, name, spec="", kind="RecipeMetadata"):
    """`spec` is YAML text, and its first line is line 6 of the file."""
    path = folder / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    body = textwrap.indent(textwrap.dedent(spec).strip("\n"), "  ")
    header = f"apiVersion: perfgate.gpu/v1\nkind: {kind}\nmetadata:\n  name: {path.stem}\nspec:\n"
    path.write_text(f"{header}{body}\n", encoding="utf-8")
    return path


def performance(*constraints, checks=None, more=""):
    """One line of YAML for a performance phase. Each constraint is the inside of a flow mapping."""
    parts = [f"checks: [{checks}]"] if checks is not None else []
    if constraints:
        parts.append(f"constraints: [{', '.join('{' + entry + '}' for entry in constraints)}]")
    return f"validation: {{performance: {{{', '.join([*parts, *filter(None, [more])])}}}}}"


def values(constraints):
    return {constraint["name"]: constraint["value"] for constraint in constraints}


def limits(recipe):
    return values(recipe["validation"]["performance"]["constraints"])
