"""Healthy work pages nobody and a real fill does, by a real Prometheus with the shipped rules."""
import itertools
import os
import random
import time

from lab.agent import DEFAULT_INTERVAL, DISK_CONDITION, finding
from lab.objects import IDLE, MIB, manifest, name_of, scratch_pod
from lab.prometheus import Prometheus
from lab.scenes import WRITE_RATE, room, steady_writer
from lab.wait import until
from lab.worker import ADDRESS

MINUTES = int(os.environ.get("HEADROOM_HEALTHY_MINUTES", 45))
SEED = int(os.environ.get("HEADROOM_FIT_SEED", 1))


def grow(steps, pause):
    """A script that adds to a file by each of these numbers of MiB."""
    sizes = " ".join(str(round(total * MIB)) for total in itertools.accumulate(steps))
    return f"for size in {sizes}; do fallocate -l $size data; sleep {pause}; done"


def template(script, medium=None, **options):
    spec = scratch_pod("", script, **options)["spec"]
    if medium:
        spec["volumes"][0]["emptyDir"]["medium"] = medium
    return spec


def job(name, script, **options):
    spec = template(script, restartPolicy="Never", **options)
    spec["containers"][0]["command"][-1] = script
    return manifest("batch/v1", "Job", name, "ci", spec={"backoffLimit": 0, "template": {"spec": spec}})


def warm_up(name, limit, steps, pause):
    """Files in memory cannot be reclaimed, as a heap cannot."""
    labels = {"app": name}
    spec = template(grow(steps, pause), "Memory", limits={"memory": f"{limit}Mi"})
    return manifest("apps/v1", "Deployment", name, "shop", spec={
        "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}})


class Lane:
    """Runs Jobs one after another, each under a name of its own."""

    def __init__(self, stage, rng, make):
        self.stage, self.rng, self.make = stage, rng, make
        self.job, self.runs = None, []

    def is_busy(self):
        if self.job and self.stage.current(self.job)["status"].get("succeeded"):
            self.stage.cluster.kubectl("delete", "--wait=false", "-n", "ci", "job", self.job["metadata"]["name"])
            self.job = None
        return bool(self.job)

    def start(self):
        workload, script, options = self.make(len(self.runs))
        self.runs.append(workload)
        self.job = self.stage.api.create(job(f"{workload}-{self.rng.getrandbits(28):07x}1", script, **options))

    def is_first_run(self):
        return self.runs.count(self.runs[-1]) == 1


def start_services(stage):
    stage.callback(stage.cluster.kubectl, "delete", "deployments,jobs", "--all", "-A")
    for each in [warm_up("straight", 400, [356 / 60] * 60, 4),
                 warm_up("curved", 300, [28 * 0.9 ** step for step in range(30)], 10),
                 warm_up("stepped", 300, [20] * 12, 30)]:
        stage.namespace("shop")
        stage.api.create(each)
    for name, script in [("sorter", "exec 3>temporary; fallocate -l 100M temporary; rm temporary"),
                         ("cache", "dd if=/dev/zero of=data bs=4M count=40; while sleep 60; do wc -c data; done"),
                         ("talker", "yes $(seq 200) | head -c 1000000 >lines; while sleep 10; do cat lines; done")]:
        stage.create(scratch_pod(name, f"{script}\n{IDLE}", namespace="db", limits={"memory": "80Mi"}))


def test_healthy_work_pages_nobody_and_a_fill_straight_after_does(cluster, stage, agent, save, record_property):
    rng = random.Random(SEED)
    agent.start(interval=DEFAULT_INTERVAL, httpAddress="0.0.0.0:9477")
    prometheus = Prometheus(stage, f"{ADDRESS}:9477")
    stage.namespace("ci")
    start_services(stage)
    time.sleep(60)
    shares = {"build": 0.4, "docs": rng.uniform(0.2, 0.35)}
    mebibytes = room(stage)[0] / MIB

    def build(run):
        workload = list(shares)[run % 2]
        size, rate = mebibytes * shares[workload] * rng.uniform(0.93, 1), rng.uniform(6, 8)
        return workload, f"{grow([2 * rate] * int(size / rate / 2), 2)}; sleep {rng.randint(5, 45)}; rm data", {}

    builds = Lane(stage, rng, build)
    units = Lane(stage, rng, lambda _: ("unit", f"{grow([3] * 50, 3)}; sleep 20", {"size_limit": "200Mi"}))
    started = last_rollout = time.monotonic()
    warnings, notes = set(), set()
    while (working := time.monotonic() - started < 60 * MINUTES) or builds.is_busy() or units.is_busy():
        for lane in (builds, units):
            if not lane.is_busy() and working and rng.random() < 0.3:
                lane.start()
        if working and time.monotonic() - last_rollout > 900:
            cluster.kubectl("-n", "shop", "rollout", "restart", "deployment/straight")
            last_rollout = time.monotonic()
        for each in agent.report()["findings"]:
            if each["severity"] == "INFO":
                notes.add(each["id"])
                continue
            assert each["id"] == DISK_CONDITION and builds.is_first_run(), (each, builds.runs)
            warnings.add(builds.runs[-1])
        time.sleep(5)
    assert prometheus.pages_ever() == set()
    record_property("healthy work", f"{(time.monotonic() - started) / 60:.0f} minutes, {len(builds.runs)} builds in "
                                    f"{mebibytes:.0f} MiB of room, {len(units.runs)} unit jobs")
    record_property("healthy work: first runs that warned", sorted(warnings))
    record_property("healthy work: findings of INFO", sorted(notes))

    writer = stage.run(steady_writer("uploader"))
    seconds = room(stage)[0] / WRITE_RATE
    until(lambda: ("HeadroomEvictionForecast", DISK_CONDITION) in prometheus.alerts(), seconds, "the warning", every=2)
    warned_at = time.monotonic()
    assert name_of(writer) in finding(agent.report(), DISK_CONDITION)["message"]
    until(prometheus.pages, seconds, "the page", every=2)
    paged_at = time.monotonic()
    assert prometheus.pages() == {("HeadroomNodeFilling", DISK_CONDITION)}
    save("report-steady-fill.txt", agent.ask("report").stdout)
    save("capture-steady-fill.json", agent.ask("capture").stdout)
    until(lambda: room(stage)[0] < 0, seconds, "the threshold", every=3)
    record_property("fill: seconds from the warning to the threshold", round(time.monotonic() - warned_at))
    record_property("fill: seconds from the page to the threshold", round(time.monotonic() - paged_at))
    assert time.monotonic() - warned_at >= 150 and time.monotonic() - paged_at >= 120
