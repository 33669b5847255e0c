import subprocess

import pytest
from support.playbooks import BIN, ROOT, environment
from support.pool import require_sandbox


@pytest.mark.quiet
def test_the_scenarios_pass():
    require_sandbox()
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
