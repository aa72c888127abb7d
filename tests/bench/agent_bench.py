#!/usr/bin/python3
"""Measures the real headroomd on a generated node of 250 pods, 500 containers and 256 CPUs. Needs no root.

Prints each figure beside its target, and exits 1 on a miss. Without names, it runs every part but `quiet`,
which takes 11 minutes.
"""
import argparse
import contextlib
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import agent_rig as rig

PODS = 250
INTERVAL_SECONDS = 15  # headroomd's default
WARM_UP_SECONDS = 30
SETTLING_SECONDS = 135  # the generated files are all new, and new files are followed closely for two minutes
WINDOW_SECONDS = 60


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    note: str = ""

    @property
    def missed(self) -> bool:
        return self.at_most is not None and self.value > self.at_most

    def __str__(self) -> str:
        value = f"{self.value:9d}" if isinstance(self.value, int) else f"{self.value:9.2f}"
        target = "" if self.at_most is None else f"{'MISS' if self.missed else 'ok'}: at most {self.at_most:g}"
        return f"  {self.name:46}{value} {self.unit:3} {target:20}{self.note}".rstrip()


@dataclass(frozen=True)
class Cost:
    memory: rig.Memory
    cpu_percent: float


def steady_costs(ports: dict[int, int], warm_up_seconds: int = SETTLING_SECONDS) -> list[Cost]:
    """`ports` maps each process to the port on which it is scraped."""
    rig.scrape_for(warm_up_seconds, list(ports.values()))
    started, before = time.monotonic(), {pid: rig.cpu_seconds_of(pid) for pid in ports}
    rig.scrape_for(WINDOW_SECONDS, list(ports.values()))
    elapsed = time.monotonic() - started
    return [Cost(rig.memory_of(pid), 100 * (rig.cpu_seconds_of(pid) - before[pid]) / elapsed) for pid in ports]


def steady() -> Iterator[Figure]:
    """memory and CPU beside the node exporter, both scraped every 15 s, while every pod's memory moves"""
    pods = rig.workload(PODS)
    with contextlib.ExitStack() as stack:
        pid, port = stack.enter_context(rig.running_exporter())
        ports = {pid: port}
        for build in filter(None, (rig.programs.BUILD, os.environ.get("HEADROOM_OLD_BUILD"))):
            node, agent = stack.enter_context(rig.running_agent(pods, build=Path(build)))
            stack.enter_context(rig.moving_memory(node, pods))
            stack.callback(agent.settled)
            ports[agent.process.pid] = agent.http_port
        theirs, ours, *old = steady_costs(ports)
    for cost in old:
        yield Figure("CPU, against the old build", ours.cpu_percent / cost.cpu_percent, "x", 1.1,
                     f"it took {cost.cpu_percent:.2f}% and {cost.memory.resident:.1f} MB")
    for name, cost in (("headroomd", ours), ("node exporter", theirs)):
        yield Figure(f"{name} resident", cost.memory.resident, "MB", note=str(cost.memory))
        yield Figure(f"{name} share of one CPU", cost.cpu_percent, "%")
    yield Figure("CPU, as a ratio", ours.cpu_percent / theirs.cpu_percent, "x", 2)
    yield Figure("anonymous memory, as a ratio", ours.memory.anonymous / theirs.memory.anonymous, "x", 1.5)
    yield Figure("resident memory, as a ratio", ours.memory.resident / theirs.memory.resident, "x", 1.4)


def busy() -> Iterator[Figure]:
    """the same node while 50 pods and the host each log 4 KiB a second"""
    pods = rig.workload(PODS)
    with rig.running_agent(pods) as (node, agent), rig.logging_pods(node, pods[:50], 4096):
        cost, = steady_costs({agent.process.pid: agent.http_port})
        agent.settled()
    yield Figure("headroomd resident", cost.memory.resident, "MB", note=str(cost.memory))
    yield Figure("headroomd share of one CPU", cost.cpu_percent, "%")


def latency() -> Iterator[Figure]:
    """summary GetReport over the Unix socket, from one client and then from 50 at once"""
    with rig.running_agent(rig.workload(PODS)) as (node, agent), rig.client_process() as clients:
        rig.wait.until(node.api.writes, "the first status patch")
        agent.next_reports(3)
        stolen = -rig.stolen_seconds()
        seconds = clients.submit(rig.time_calls, agent.socket, 20000).result()
        stolen += rig.stolen_seconds()
        yield Figure("p50", 1000 * seconds[len(seconds) // 2], "ms", note="includes Python's gRPC client")
        yield Figure("p99", 1000 * seconds[len(seconds) * 99 // 100], "ms", 1,
                     f"a hypervisor took {stolen:.2f} s of CPU time in these {sum(seconds):.1f} s")

        requests_before, duration = len(node.api.requests), 3.5 * INTERVAL_SECONDS
        calls = clients.submit(rig.crowd, agent.socket, 50, duration)
        times = []
        for response in agent.client.watch(summary=True):
            times.append(response.report.time.ToNanoseconds() / 1e9)
            if calls.done():
                break
        # The agent renews its watches on a schedule of its own.
        caused = [request for request in node.api.requests[requests_before:] if request.verb != "watch"]
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    yield Figure("50 clients: calls a second", round(calls.result() / duration))
    yield Figure("50 clients: API calls caused", len(caused), at_most=0)
    yield Figure("50 clients: longest gap between samples", max(gaps), "s", 1.05 * INTERVAL_SECONDS,
                 " ".join(f"{gap:.2f}" for gap in gaps))


def churn() -> Iterator[Figure]:
    """10,000 pod starts and stops, 200 at a time beside 50 that stay, sampled every second"""
    batch, rounds, readings = 200, 50, []
    with rig.running_agent(rig.workload(PODS - batch), interval="1s") as (node, agent):
        pods: list[rig.Pod] = []
        for turn in range(rounds):
            node.remove(*pods)
            pods = [rig.Pod(f"job-{turn}-{index}", "batch", millis=10) for index in range(batch)]
            node.add(*pods)
            rig.wait.until(lambda: rig.inspected(node, pods), "the agent to inspect every new container")
            agent.next_reports(2)
            readings.append(rig.memory_of(agent.process.pid))
        agent.settled()
    early, late = ([each.resident for each in part] for part in (readings[5:15], readings[-10:]))
    yield Figure("resident, starts 1,000 to 3,000", statistics.median(early), "MB")
    yield Figure("resident, starts 8,000 to 10,000", statistics.median(late), "MB", note=str(readings[-1]))
    # A reading that falls in the middle of a sample is high, but only a leak raises the lowest.
    heap = (min(each.anonymous for each in readings[first:first + 5]) for first in range(0, rounds, 5))
    yield Figure("growth of the lowest reading", min(late) - min(early), "MB", 1,
                 "anonymous, by thousands: " + " ".join(f"{mb:.1f}" for mb in heap))


def writes() -> Iterator[Figure]:
    """API writes while findings come and go for 90 s, sampled every second"""
    with rig.running_agent(rig.workload(PODS), interval="1s") as (node, agent):
        flaps, end = 0, time.monotonic() + 90
        while time.monotonic() < end:
            pods = [rig.phantom(f"flap-{flaps}-{index}") for index in range(5)]
            node.add(*pods)
            agent.wait_for_finding("PhantomCpuRequest", pods[-1].key)
            node.remove(*pods)
            agent.wait_for(lambda report: not report["findings"], "the findings to clear")
            flaps += 1
        times = [request.time for request in node.api.writes()]
    busiest = max(sum(first <= other < first + 60 for other in times) for first in times)
    yield Figure("writes in the busiest minute", busiest, at_most=6, note=f"{len(times)} writes for {flaps} flaps")


def quiet() -> Iterator[Figure]:
    """API writes of a node on which nothing changes, over 11 minutes"""
    with rig.running_agent(rig.workload(PODS)) as (node, agent):
        rig.scrape_for(WARM_UP_SECONDS, [agent.http_port])
        before = len(node.api.writes())
        rig.scrape_for(11 * 60, [agent.http_port])
        times = [request.time for request in node.api.writes()[max(0, before - 1):]]
    busiest = max(sum(first <= other < first + 300 for other in times) for first in times)
    gaps = " ".join(f"{later - earlier:.0f}" for earlier, later in itertools.pairwise(times))
    yield Figure("writes in the busiest five minutes", busiest, at_most=1, note=f"gaps of {gaps} s")


def scale() -> Iterator[Figure]:
    """2,500 pods against 250"""
    costs = []
    for count in (PODS, 10 * PODS):
        with rig.running_agent(rig.workload(count)) as (_, agent):
            costs += steady_costs({agent.process.pid: agent.http_port}, WARM_UP_SECONDS)
            agent.settled()
        yield Figure(f"{count:,} pods: resident", costs[-1].memory.resident, "MB", note=str(costs[-1].memory))
        yield Figure(f"{count:,} pods: share of one CPU", costs[-1].cpu_percent, "%")
    small, large = costs
    yield Figure("growth of memory", large.memory.resident / small.memory.resident, "x", 10)
    yield Figure("growth of CPU time", large.cpu_percent / small.cpu_percent, "x", 10)


PARTS: dict[str, Callable[[], Iterator[Figure]]] = {
    part.__name__: part for part in (steady, busy, latency, churn, writes, scale, quiet)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    names = parser.parse_args().parts or [name for name in PARTS if name != "quiet"]
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; the parts are {', '.join(PARTS)}")
    if problem := rig.missing_program():
        parser.error(problem)
    missed = False
    for name in names:
        print(f"{name}: {PARTS[name].__doc__}", flush=True)
        for figure in PARTS[name]():
            print(figure, flush=True)
            missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
