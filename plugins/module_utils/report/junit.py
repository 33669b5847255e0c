"""The report as JUnit XML."""

from __future__ import annotations

from xml.etree import ElementTree

from .cases import Case, cases
from .remarks import recipe_name
from .text import Data

# JUnit has no warning: it passes, with its message in the output.
_ELEMENT = {"passed": None, "warning": None, "failed": "failure", "error": "error"}


def junit(report: Data) -> str:
    every = cases(report)
    root = ElementTree.Element("testsuites", _totals(every), name=recipe_name(report))
    for name in dict.fromkeys(case.suite for case in every):
        members = [case for case in every if case.suite == name]
        suite = ElementTree.SubElement(root, "testsuite", _totals(members), name=name, timestamp=report["started"][:19])
        suite.extend([_testcase(case) for case in members])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _outcome(case: Case) -> str | None:
    return _ELEMENT.get(case.status, "skipped")


def _totals(members: list[Case]) -> dict[str, str]:
    outcomes = [_outcome(case) for case in members]
    return {
        "tests": str(len(members)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "skipped": str(outcomes.count("skipped")),
        "time": f"{sum(case.seconds for case in members):.3f}",
    }


def _testcase(case: Case) -> ElementTree.Element:
    element = ElementTree.Element("testcase", name=case.name, classname=case.suite, time=f"{case.seconds:.3f}")
    output = case.output
    if outcome := _outcome(case):
        message = case.message.partition("\n")[0] or case.status
        ElementTree.SubElement(element, outcome, message=message).text = case.message
    else:
        output = output or case.message
    if output:
        ElementTree.SubElement(element, "system-out").text = output
    return element
