import subprocess

from support.playbooks import BIN, ROOT, environment


def test_the_scenarios_pass(new_site):
    """They start a sandbox of their own, and hold the shipped latency limits, so nothing else may run."""
    new_site(alone=True)
    done = subprocess.run(
        [BIN / "molecule", "test", "--all"],
        cwd=ROOT,
        env=environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("All assertions passed") == 3
