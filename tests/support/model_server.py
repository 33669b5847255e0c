"""The stand-in model server, on loopback."""

import json
import subprocess
import sys

from .playbooks import ROOT


class ModelServer:
    model = "stand-in"

    def __init__(self, folder):
        self._faults = folder / "faults.json"

    def __enter__(self):
        script = ROOT / "sandbox/standins/model_server.py"
        options = ["--host=127.0.0.1", "--port=0", f"--model={self.model}", f"--faults={self._faults}"]
        self._process = subprocess.Popen([sys.executable, script, *options], stdout=subprocess.PIPE, text=True)
        self.url = f"http://127.0.0.1:{self._process.stdout.readline().split()[-1]}"
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.communicate()

    def set_faults(self, **faults):
        self._faults.write_text(json.dumps(faults))
