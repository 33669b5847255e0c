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
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("All assertions passed") == 3
