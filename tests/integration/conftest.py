"""The real headroomd and headroom on a generated node. Needs no root.

    pytest-3 tests/integration -n 8
"""

import contextlib

import pytest
from fakenode.agent import Agent
from fakenode.node import Node
from fakenode.pods import Pod


@pytest.fixture
def stack():
    with contextlib.ExitStack() as resources:
        yield resources


@pytest.fixture
def make_node(stack):
    return lambda *pods, **options: stack.enter_context(Node(*pods, **options))


@pytest.fixture
def start(stack):
    """Starts an agent. At the end of the test it must still be running, or have stopped cleanly."""
    def finish(agent):
        status = agent.stop()
        print(agent.log())
        assert status == 0

    def start_agent(node, *flags, **options):
        agent = Agent(node, *flags, **options)
        stack.callback(finish, agent)
        return agent

    return start_agent


@pytest.fixture
def node(make_node):
    """A healthy node with 500m of ordinary requests."""
    return make_node(Pod("web", millis=500))


@pytest.fixture
def agent(node, start):
    running = start(node)
    running.settled()
    return running
