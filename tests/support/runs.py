"""Runs validate.yml, and holds what came of it."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from .playbooks import finish, start_playbook

NIM = "h100-eks-ubuntu-inference-nim"
DYNAMO = "h100-eks-ubuntu-inference-dynamo"
NCCL = "h100-eks-training"


@dataclass
class Run:
    code: int
    output: str
    folder: Path

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_bytes())

    @property
    def check(self):
        (only,) = self.report["checks"]
        return only

    @property
    def statuses(self):
        return {check["name"]: check["status"] for check in self.report["checks"]}

    def evidence(self, pattern):
        return "".join(path.read_text() for path in sorted(self.folder.glob(f"evidence/**/{pattern}")))

    def ended(self, status, *phrases):
        """The play, the report and the log must all agree."""
        assert (self.folder / "report.json").exists(), self.output
        assert self.report["status"] == status, self.output
        assert (self.code == 0) == (status == "passed"), self.output
        reasons = "\n".join(entry["reason"] for entry in (self.report, *self.report["checks"]))
        for phrase in phrases:
            assert phrase in reasons, self.output
            assert phrase in self.output, self.output
        assert "Traceback" not in self.output, self.output
        return self


class Started:
    def __init__(self, folder, variables, *flags, playbook="validate.yml", **options):
        self.folder = folder
        self.process = start_playbook(playbook, {"gate_report_dir": folder, **variables}, *flags, **options)

    def finish(self, timeout=180):
        done = finish(self.process, timeout)
        return Run(done.returncode, done.stdout, self.folder)


def validate(folder, variables, *flags, **options):
    return Started(folder, variables, *flags, **options).finish()


def overlay(folder, base, constraints, name="private", **performance):
    """A private overlay's file, with these constraints laid over the base's."""
    entries = [{"name": key, "value": value} for key, value in constraints.items()]
    spec = {"base": base, "validation": {"performance": {"constraints": entries, **performance}}}
    path = folder / f"{name}.json"
    document = {"apiVersion": "perfgate.gpu/v1", "kind": "RecipeMetadata", "metadata": {"name": name}, "spec": spec}
    path.write_text(json.dumps(document))
    return path


def eventually(condition, seconds=90):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"still false after {seconds} s"
        time.sleep(0.2)
    return value
