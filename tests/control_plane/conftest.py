"""A real API server with simulated nodes, which needs no root. Tests take turns, as each decides what nodes exist."""

import pytest
from support.pool import Pool
from support.site import Site


@pytest.fixture(scope="session")
def control_plane():
    return Pool("control-plane", 0, control_plane_only=True)


@pytest.fixture
def new_site(control_plane, tmp_path):
    sandbox = control_plane.sandbox

    def build(nodes=2, profile="h100-eks"):
        return Site(sandbox, sandbox.add_simulated_nodes(nodes, profile), tmp_path, profile)

    with control_plane.alone():
        yield build
        sandbox.api.delete("/api/v1/nodes")
        for pod in sandbox.api.list("/api/v1/pods"):
            metadata = pod["metadata"]
            sandbox.api.delete(
                f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}", gracePeriodSeconds=0
            )
