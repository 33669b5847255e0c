"""Run every stand-in operator: python -m sandbox.operators STATE"""

import sys
from pathlib import Path

from ..api import Api
from ..layout import State
from .compute_domain import ComputeDomainOperator
from .dynamo import DynamoOperator
from .loop import Loop
from .nim import NimOperator
from .storage import Provisioner


def main(state: State) -> None:
    api = Api(state.settings().inner_url, state.pki)
    loop = Loop(api)
    for operator in (NimOperator, DynamoOperator, ComputeDomainOperator, Provisioner):
        operator(api, state).watch(loop)
    loop.run()


if __name__ == "__main__":
    main(State(Path(sys.argv[1])))
