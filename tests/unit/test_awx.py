"""The AWX files against the fields that AWX accepts, and against ansible-builder itself."""

import re
import shutil
import subprocess

import jinja2
import yaml
from ansible_builder._target_scripts.introspect import process_collection
from ansible_collections.perfgate.gpu.plugins.module_utils.gate.settings import NAMES, read_variables
from ansible_collections.perfgate.gpu.plugins.module_utils.variables import Variables
from support.playbooks import BIN, ROOT


def load(path):
    return yaml.safe_load((ROOT / path).read_text())


TEMPLATE, CREDENTIAL = load("awx/job_template.yml"), load("awx/credential_type.yml")
QUESTIONS = TEMPLATE["survey_spec"]["spec"]
# From awx_collection/plugins/modules/job_template.py.
TEMPLATE_FIELDS = {
    str: {"name", "description", "job_type", "playbook", "project", "inventory", "execution_environment"},
    bool: {"survey_enabled", "allow_simultaneous"}
    | {f"ask_{what}_on_launch" for what in ("job_type", "credential", "variables", "limit", "inventory", "verbosity")},
    dict: {"survey_spec", "extra_vars"},
}
# From JobTemplateSurveySpec in awx/api/views: each type of question, with the type of its default.
QUESTION_TYPES = {"text": str, "textarea": str, "password": str, "multiplechoice": str, "integer": int, "float": float}
QUESTION_FIELDS = {"type": str, "question_name": str, "question_description": str, "variable": str, "required": bool}


def test_the_job_template_has_only_awx_s_fields():
    assert all(key in TEMPLATE_FIELDS[type(value)] for key, value in TEMPLATE.items())
    assert TEMPLATE["job_type"] == "run"


def test_awx_s_project_scan_finds_the_playbooks():
    # could_be_playbook() in awx/main/utils/ansible.py looks for such a line.
    opening = re.compile(r"^\s*-?\s*(hosts|(ansible\.builtin\.)?import_playbook):", re.MULTILINE)
    for playbook in (ROOT / TEMPLATE["playbook"], *(ROOT / "playbooks").glob("*.yml")):
        assert opening.search(playbook.read_text()), playbook


def test_the_survey_follows_awx_s_rules():
    assert {key: type(value) for key, value in TEMPLATE["survey_spec"].items()} == {
        "name": str,
        "description": str,
        "spec": list,
    }
    assert len({question["variable"] for question in QUESTIONS}) == len(QUESTIONS)
    for question in QUESTIONS:
        assert question.keys() <= {*QUESTION_FIELDS, "default", "min", "max", "choices"}
        assert all(isinstance(question[key], kind) for key, kind in QUESTION_FIELDS.items())
        assert question["default"] == "" or isinstance(question["default"], QUESTION_TYPES[question["type"]])
        assert all(isinstance(question.get(key, 0), int) for key in ("min", "max"))
        if question["type"] == "multiplechoice":
            assert question["default"] in question["choices"]


def test_the_survey_asks_for_real_variables_and_its_defaults_change_nothing():
    answers = {question["variable"]: question["default"] for question in QUESTIONS}
    assert answers.keys() - set(NAMES) == {"recipe"}
    assert read_variables(answers) == (Variables(), [])


def test_the_credential_type_gives_secret_fields_to_the_variables_that_the_collection_reads():
    fields = CREDENTIAL["inputs"]["fields"]
    assert CREDENTIAL["kind"] in ("cloud", "net")
    for field in fields:
        # From CredentialTypeInputField in awx/main/fields.py.
        assert {"id", "label"} <= field.keys() <= {"id", "label", "type", "secret", "help_text", "multiline", "default"}
        assert re.fullmatch(r"[a-z_]+", field["id"])
        assert (field["type"], field["secret"]) == ("string", True)
    answers = {field["id"]: field["label"] for field in fields}
    injected = {
        name: jinja2.Template(template, undefined=jinja2.StrictUndefined).render(answers)
        for name, template in CREDENTIAL["injectors"]["env"].items()
    }
    assert injected == {
        "NGC_API_KEY": "NGC API key",
        "HF_TOKEN": "Hugging Face token",
        "PERFGATE_API_KEY": "Endpoint API key",
    }


def test_ansible_builder_accepts_the_environment_and_finds_the_tarball(tmp_path):
    tarball = "{namespace}-{name}-{version}.tar.gz".format(**load("galaxy.yml"))
    shutil.copytree(ROOT / "awx", tmp_path / "awx")
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist" / tarball).touch()
    command = [
        BIN / "ansible-builder",
        "create",
        "-f",
        "awx/execution-environment.yml",
        "--output-filename",
        "Containerfile",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    build = tmp_path / "context/_build"
    [collection] = yaml.safe_load((build / "requirements.yml").read_text())["collections"]
    assert (build / collection["name"]).is_file()


def test_ansible_builder_finds_the_collection_s_python_packages():
    python, _ = process_collection(str(ROOT))
    assert {re.match(r"\w+", line)[0] for line in python} == {"kubernetes", "PyYAML", "jmespath"}
