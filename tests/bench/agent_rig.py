"""What agent_bench.py measures with: a full generated node, the exporter beside it, and gRPC load."""

import concurrent.futures
import contextlib
import itertools
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from fakenode import programs, wait  # noqa: E402
from fakenode.agent import Agent, free_port, http_get  # noqa: E402
from fakenode.client import SERVICE, Client  # noqa: E402
from fakenode.files import write_all  # noqa: E402
from fakenode.node import Node  # noqa: E402
from fakenode.pods import Pod, phantom  # noqa: E402

__all__ = ["Agent", "Node", "Pod", "phantom", "programs", "wait"]

CPUS = 256
EXPORTER = "prometheus-node-exporter"
SCRAPE_SECONDS = 15
SUMMARY_REQUEST = b"\x08\x01"  # GetReportRequest{summary: true}


@dataclass(frozen=True)
class Memory:
    """In megabytes of 10^6 bytes."""

    resident: float
    anonymous: float
    file: float
    peak: float

    def __str__(self) -> str:
        return f"{self.anonymous:.1f} anonymous, {self.file:.1f} file, peak {self.peak:.1f}"


def memory_of(pid: int) -> Memory:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return Memory(*(int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "RssAnon", "RssFile", "VmHWM")))


def cpu_seconds_of(pid: int) -> float:
    """By the process's CPU clock (clock_getcpuclockid), which unlike /proc is not rounded to ticks."""
    return time.clock_gettime(~pid << 3 | 2)


def stolen_seconds() -> float:
    """CPU time that a hypervisor has kept from this machine."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def missing_program() -> str | None:
    if not (programs.BUILD / "headroomd").exists():
        return f"{programs.BUILD}/headroomd is missing: build it first, or set HEADROOM_BUILD"
    return None if shutil.which(EXPORTER) else f"{EXPORTER} is missing: run tools/deps bench"


def workload(count: int) -> list[Pod]:
    """Pods of two containers. The first twenty hold a core each."""
    return [Pod(f"app-{index}", f"team-{index % 10}", millis=10, container_count=2,
                exclusive=(2 * index + 2, 2 * index + 3) if index < 20 else ()) for index in range(count)]


@contextlib.contextmanager
def running_agent(pods: list[Pod], interval: str | None = None,
                  build: Path = programs.BUILD) -> Iterator[tuple[Node, Agent]]:
    """The node is in memory, as /proc and the cgroups are, and so out of the way of other writers to the disk."""
    with Node(*pods, parent="/dev/shm", cpus=CPUS) as node, Agent(node, interval=interval, build=build) as agent:
        wait.until(lambda: inspected(node, pods), "the agent to inspect every container", 300)
        agent.settled()
        yield node, agent


def inspected(node: Node, pods: list[Pod]) -> bool:
    return all(node.cri.verbose_calls[container.id] for pod in pods for container in pod.containers)


@contextlib.contextmanager
def running_exporter() -> Iterator[tuple[int, int]]:
    """Gives its process id and port. With its default collectors, it reads this machine, not the generated node."""
    port = free_port()

    def answers() -> bool:
        try:
            return bool(http_get(port, "/")[0] == 200)
        except ConnectionError:
            return False

    with subprocess.Popen([EXPORTER, f"--web.listen-address=127.0.0.1:{port}"], stderr=subprocess.DEVNULL) as process:
        try:
            wait.until(answers, EXPORTER)
            yield process.pid, port
        finally:
            process.terminate()


@contextlib.contextmanager
def logging_pods(node: Node, pods: list[Pod], bytes_per_second: int) -> Iterator[None]:
    """Each of these pods logs at that rate, and so does the host, whose log the agent does not track."""
    paths = [node.host.path("/var/log/syslog"),
             *(node.host.logs(pod) / pod.containers[0].name / "0.log" for pod in pods)]
    done = threading.Event()

    def keep_writing() -> None:
        while not done.wait(1):
            for path in paths:
                with path.open("ab") as log:
                    log.write(b"x" * bytes_per_second)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


@contextlib.contextmanager
def moving_memory(node: Node, pods: list[Pod]) -> Iterator[None]:
    """Every pod's memory moves by 2 MiB or more between any two samples."""
    directories = [node.host.cgroups.mount / node.host.layout.pod_path(pod) for pod in pods]
    done = threading.Event()

    def keep_moving() -> None:
        for turn in itertools.count():
            held = (2 + 2 * (turn % 7)) << 20
            for directory in directories:
                write_all(directory, {"memory.current": held,
                                      "memory.stat": f"anon {held}\nfile 0\nshmem 0\ninactive_file 0\nactive_file 0"})
            if done.wait(5):
                return

    mover = threading.Thread(target=keep_moving)
    mover.start()
    try:
        yield
    finally:
        done.set()
        mover.join()


def scrape_for(seconds: float, ports: list[int]) -> None:
    started = time.monotonic()
    for turn in range(1, round(seconds / SCRAPE_SECONDS) + 1):
        for port in ports:
            if (status := http_get(port, "/metrics")[0]) != 200:
                raise RuntimeError(f"/metrics on port {port} answered {status}")
        time.sleep(max(0.0, started + turn * SCRAPE_SECONDS - time.monotonic()))


def client_process() -> concurrent.futures.ProcessPoolExecutor:
    """Clients run apart from the fake servers, with which they would otherwise share an interpreter lock."""
    return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def time_calls(socket: Path, count: int) -> list[float]:
    """Seconds for each summary GetReport, until its bytes are in hand. Sorted."""
    seconds = []
    with Client(f"unix:{socket}") as client:
        call = client.channel.unary_unary(SERVICE + "GetReport")
        for _ in range(100):
            call(SUMMARY_REQUEST)
        for _ in range(count):
            started = time.perf_counter()
            call(SUMMARY_REQUEST)
            seconds.append(time.perf_counter() - started)
    return sorted(seconds)


def crowd(socket: Path, clients: int, seconds: float) -> int:
    """Each client calls without pause on a connection of its own. Returns how many calls were answered."""
    together = threading.Barrier(clients)

    def keep_calling(_: int) -> int:
        with Client(f"unix:{socket}") as client:
            call = client.channel.unary_unary(SERVICE + "GetReport")
            together.wait()
            calls, end = 0, time.monotonic() + seconds
            while time.monotonic() < end:
                call(SUMMARY_REQUEST, timeout=60)
                calls += 1
            return calls

    with concurrent.futures.ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(keep_calling, range(clients)))
