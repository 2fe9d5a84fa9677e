"""Most tests share one installation. Each has a pool and nodes of its own."""

import itertools

import pytest

from nodelab import open_lab
from nodelab.commands import tail
from nodelab.controller import Controller
from nodelab.recording import record_nodes
from nodelab.simulation import simulated_kubelets
from pools import NAMESPACE, NODESMITH, Operator, Workload

from .asking import Asker
from .simulated import CI_ACCOUNT, SimulatedPool, Site

_NUMBERS = itertools.count(1)


@pytest.fixture(scope="package")
def control_plane():
    with open_lab() as lab:
        yield lab


@pytest.fixture(scope="package")
def site(control_plane):
    with simulated_kubelets(control_plane, NODESMITH) as kubelets:
        installed = Site(control_plane, kubelets)
        yield installed
        installed.controller.process.kill()


@pytest.fixture
def pool(site):
    """With no profile and no nodes yet. Pytest shows the logs if the test fails."""
    # One test's crash must not fail all the others.
    site.controller.process.start()
    made = SimulatedPool(site, f"pool{next(_NUMBERS):02}")
    yield made
    print(f"--- controller ---\n{tail(site.controller.process.output())}")
    for node in made.nodes:
        print(f"--- {node.name} ---\n{tail(site.kubelets.log(node))}")
    made.discard()


@pytest.fixture
def recording(control_plane):
    with record_nodes(control_plane) as running:
        yield running


@pytest.fixture
def workload(site, pool):
    made = Workload(site, pool.name)
    yield made
    made.delete()


@pytest.fixture
def admin(site):
    return Asker(site)


@pytest.fixture
def ci(site, tmp_path):
    """An account with the roles that the chart has for a CI job."""
    return Asker(site, site.kubeconfig_of(CI_ACCOUNT, tmp_path))


@pytest.fixture(scope="module")
def lab():
    """A control plane with nothing installed, for a module that installs the chart itself."""
    with open_lab() as running:
        yield running


@pytest.fixture(scope="module")
def kubelets(lab):
    with simulated_kubelets(lab, NODESMITH) as running:
        yield running


@pytest.fixture(scope="module")
def operator(lab, kubelets):
    return Operator(lab, 90, kubelets.require_running)


@pytest.fixture
def start_controller(lab):
    started = []
    yield lambda: started.append(Controller(lab, NODESMITH, NAMESPACE))
    for controller in started:
        controller.process.kill()
        print(controller.process.output())
    # Or the next controller would wait for it to expire.
    lab.kubectl("delete", "leases", "--all", f"--namespace={NAMESPACE}")
