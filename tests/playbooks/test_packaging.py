import importlib
import json
import re
import subprocess
import sys

import pytest
import yaml
from support.playbooks import BIN, ROOT, environment

MODULES = sorted(path.stem for path in (ROOT / "plugins/modules").glob("[a-z]*.py"))
COMPARED = ("type", "required", "default", "choices", "elements")


def call(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def shape(options, nested):
    return {
        name: {**{key: option.get(key) for key in COMPARED}, "options": shape(option.get(nested, {}), nested)}
        for name, option in options.items()
    }


def test_the_modules_docs_agree_with_their_argument_specs():
    pages = json.loads(call(BIN / "ansible-doc", "--json", *(f"perfgate.gpu.{name}" for name in MODULES)).stdout)
    for name in MODULES:
        page = pages[f"perfgate.gpu.{name}"]
        spec = importlib.import_module(f"ansible_collections.perfgate.gpu.plugins.modules.{name}").ARGUMENT_SPEC
        assert shape(page["doc"]["options"], "suboptions") == shape(spec, "options"), name
        assert page["examples"]
        assert page["return"]


@pytest.mark.parametrize("role", sorted(ROOT.glob("roles/*_perf")), ids=lambda path: path.name)
def test_a_roles_defaults_agree_with_its_argument_spec(role):
    documented = yaml.safe_load((role / "meta/argument_specs.yml").read_bytes())["argument_specs"]["main"]["options"]
    assert documented.keys() == yaml.safe_load((role / "defaults/main.yml").read_bytes()).keys()


def test_galaxy_importer_accepts_the_tarball(tmp_path):
    call(BIN / "ansible-galaxy", "collection", "build", "--output-path", tmp_path)
    # `make lint` runs ansible-lint, with a stricter profile.
    (tmp_path / "galaxy-importer.cfg").write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n")
    command = [
        "env",
        f"GALAXY_IMPORTER_CONFIG={tmp_path}/galaxy-importer.cfg",
        sys.executable,
        "-m",
        "galaxy_importer.main",
    ]
    done = call(*command, *tmp_path.glob("*.tar.gz"), cwd=tmp_path)
    assert re.findall("(?:WARNING|ERROR): .*", done.stdout) == []
    contents = json.loads((tmp_path / "importer_result.json").read_bytes())["contents"]
    assert {entry["name"] for entry in contents} >= {*MODULES, "nim_perf", "nccl_perf"}
