"""The fixtures of the tests that run real containers."""

from contextlib import ExitStack

import pytest

from .pool import Pool
from .site import Site

NODES = 8


@pytest.fixture(scope="session")
def pool():
    return Pool("containers", NODES)


@pytest.fixture
def new_site(pool, tmp_path):
    """`alone` keeps every other test off the cluster, for changes that they would all feel."""
    with ExitStack() as stack:

        def borrow(nodes=1, profile="h100-eks", gpus=1, alone=False):
            names = stack.enter_context(pool.borrow(NODES if alone else nodes))
            site = Site(pool.sandbox, names[:nodes], tmp_path, profile, gpus)
            stack.callback(site.close)
            return site

        yield borrow


@pytest.fixture(params=["nim", "dynamo", "nccl"])
def runtime(request):
    return request.param


@pytest.fixture
def site(new_site, runtime):
    return new_site(nodes=2 if runtime == "nccl" else 1)
