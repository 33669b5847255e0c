"""The fixtures of the tests that run real containers."""

from contextlib import ExitStack

import pytest

from .pool import Pool
from .site import Site

# For tests that take many nodes, or change what all tests would feel. They take turns on a sandbox of their own.
own_cluster = pytest.mark.xdist_group("own-cluster")
SHARED_NODES, OWN_NODES = 9, 5


@pytest.fixture
def new_site(request, tmp_path):
    alone = any(request.node.get_closest_marker(name) for name in ("xdist_group", "quiet"))
    pool = Pool("own", OWN_NODES) if alone else Pool("shared", SHARED_NODES)
    with ExitStack() as stack:

        def borrow(nodes=1, profile="h100-eks", gpus=1):
            names = stack.enter_context(pool.borrow(OWN_NODES if alone else nodes))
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
