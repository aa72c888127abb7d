"""One cluster for the whole session. A cluster that `ctl up` started is used as it is, and stays up."""
import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("lab")

from lab.agent import Agent  # noqa: E402
from lab.cluster import Cluster  # noqa: E402
from lab.host import BUILD  # noqa: E402
from lab.stage import Stage  # noqa: E402


@pytest.fixture(scope="session")
def cluster():
    if not (BUILD / "headroomd").exists():
        pytest.exit(f"{BUILD}/headroomd is missing: build it first, or set HEADROOM_BUILD", 2)
    # The daemons outlive this process, so SIGTERM must unwind the fixtures as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cluster = Cluster()
    with cluster.lock():
        ours = not cluster.is_up()
        if ours:
            cluster.up()
        if version := os.environ.get("HEADROOM_KUBELET"):
            cluster.use_kubelet(version)
        yield cluster
        if ours:
            cluster.down()


@pytest.fixture(scope="session")
def installed_agent(cluster):
    agent = Agent(cluster)
    agent.reset()
    agent.install()
    return agent


@pytest.fixture
def stage(cluster):
    with Stage(cluster) as stage:
        yield stage


@pytest.fixture
def agent(installed_agent, stage):
    """Installed but not started. It is reset before the stage is undone, because it may have tainted the node."""
    yield installed_agent
    print(installed_agent.worker.output("journalctl -u headroomd -n 40 --no-hostname"))
    installed_agent.reset()


@pytest.fixture
def save():
    """Keep a capture or a command's output in $HEADROOM_CLUSTER_SAVE, if that is set."""
    def write(name, text):
        if directory := os.environ.get("HEADROOM_CLUSTER_SAVE"):
            Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
            Path(directory, name).write_text(text)
    return write


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    figures = [figure for report in reports if "cluster" in report.nodeid for figure in report.user_properties]
    if figures:
        terminalreporter.section("measured")
        for name, value in figures:
            terminalreporter.line(f"{name}: {value}")
