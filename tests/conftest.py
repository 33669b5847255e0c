import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support.model_server import ModelServer
from support.playbooks import ROOT
from support.pool import FOLDER_VARIABLE

from sandbox.cluster import Sandbox


def pytest_configure(config):
    """Parallel workers share their sandboxes, which the first to need one starts and the main process stops."""
    if not hasattr(config, "workerinput"):
        folder = Path(tempfile.mkdtemp(prefix="perfgate-tests-"))
        os.environ[FOLDER_VARIABLE] = str(folder)

        def stop_sandboxes():
            for state in folder.glob("*/state"):
                Sandbox(state).down()
            shutil.rmtree(folder)

        config.add_cleanup(stop_sandboxes)


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("third-party test data is absent from ../shared/data")
    return folder


@pytest.fixture
def stand_in(tmp_path):
    with ModelServer(tmp_path) as server:
        yield server
