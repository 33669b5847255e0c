"""The ways in which the collection reaches its users: AWX's runner, a tarball, a git URL, and calibration."""

import shutil
import subprocess

import ansible_runner
import pytest
from support.playbooks import BIN, ROOT, environment
from support.runs import NIM, overlay, validate
from support.site import NGC_KEY


@pytest.mark.parametrize(("floor", "status"), [(">= 10", "passed"), (">= 1e9", "failed")])
def test_ansible_runner_yields_artifacts(new_site, floor, status):
    site = new_site()
    credential = {
        "K8S_AUTH_HOST": site.api.url,
        "K8S_AUTH_API_KEY": site.token,
        "K8S_AUTH_VERIFY_SSL": "True",
        "K8S_AUTH_SSL_CA_CERT": str(site.sandbox.state.pki / "ca.crt"),
        "NGC_API_KEY": NGC_KEY,
    }
    survey = {"gate_tolerance": "", "gate_scope": "sample", "gate_gpus": "", "gate_endpoint": "", "gate_cache": "false"}
    recipe = str(site.light("nim", {"inference-throughput": floor}))
    variables = site.variables(recipe=recipe, gate_report_dir=str(site.folder / "reports"), **survey)
    del variables["kubeconfig"]
    (site.folder / "runner").mkdir()
    job = ansible_runner.run(
        private_data_dir=str(site.folder / "runner"),
        project_dir=str(ROOT),
        playbook="validate.yml",
        inventory={"all": {"hosts": {"elsewhere": {}}, "vars": {"ansible_become": True}}},
        envvars=environment(credential),
        extravars=variables,
        quiet=True,
    )
    (stats,) = (event["event_data"] for event in job.events if event["event"] == "playbook_on_stats")
    artifacts = stats["artifact_data"]
    assert (job.rc == 0, artifacts["perfgate_status"]) == (status == "passed", status)
    assert artifacts["perfgate_metrics"]["inference-throughput"] > 10
    assert bool(artifacts["perfgate_violations"]) == (status == "failed")


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_an_installed_collection_runs_outside_the_checkout(new_site, tmp_path, source):
    home = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed"), "ANSIBLE_CONFIG": str(tmp_path / "empty.cfg")}
    (tmp_path / "empty.cfg").touch()

    def call(*command, cwd=tmp_path):
        subprocess.run(
            command, cwd=cwd, env=environment(home), check=True, stdin=subprocess.DEVNULL, capture_output=True
        )

    if source == "tarball":
        call(BIN / "ansible-galaxy", "collection", "build", ROOT)
        (origin,) = tmp_path.glob("perfgate-gpu-*.tar.gz")
    else:
        # A repository of the work tree, so that changes are tested before they are committed.
        shutil.copytree(ROOT, tmp_path / "repo", symlinks=True, ignore=shutil.ignore_patterns(".*", "reports"))
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m."],
        ):
            call("git", *arguments, cwd=tmp_path / "repo")
        origin = f"git+file://{tmp_path}/repo"
    call(BIN / "ansible-galaxy", "collection", "install", origin, "-p", tmp_path / "installed")
    assert not (tmp_path / "installed/ansible_collections/perfgate/gpu/sandbox").exists()

    site = new_site()
    variables = site.variables(recipe=f"./{site.light('dynamo').name}", gate_cache=False)
    validate(tmp_path / "out", variables, playbook="perfgate.gpu.validate", env=home, cwd=tmp_path).ended("passed")


def test_calibrated_limits_and_a_baseline_catch_what_the_shipped_floors_miss(new_site):
    site = new_site()
    # Long gaps between tokens, so that a busy machine adds little noise. The shipped limits still hold.
    recipe = overlay(
        site.folder, NIM, {"inference-requests": 64, "inference-concurrency-per-gpu": 64, "inference-output-tokens": 64}
    )
    calibrated = site.folder / "calibrated.yaml"
    site.set_faults(slowdown=6)
    first = site.start(
        recipe, playbook="perfgate.gpu.calibrate", gate_calibrate_output=calibrated, gate_repeats=3
    ).finish()
    assert first.code == 0, first.output
    site.validate(calibrated, gate_baseline=first.folder).ended("passed")

    site.set_faults(slowdown=6 * 1.15)
    slowed = site.validate(recipe, gate_baseline=first.folder).ended("failed", "inference-throughput")
    assert {verdict["source"] for verdict in slowed.check["constraints"] if verdict["status"] != "passed"} == {
        "baseline"
    }
    site.validate(calibrated).ended("failed", "inference-throughput")
