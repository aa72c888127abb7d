"""A checkout and its build, packaged and installed on the worker as an operator would."""
import contextlib
import dataclasses
import os
from pathlib import Path

from .agent import CPU_CONDITION, DISK_CONDITION
from .host import BUILD, REPOSITORY, run, tool
from .wait import until

NAMESPACE = "headroom-helm"
# The tests scrape from outside the cluster.
WITH_METRICS = ("--set", "metrics.scrapers[0].ipBlock.cidr=0.0.0.0/0")


@dataclasses.dataclass
class Release:
    checkout: Path
    build: Path

    @property
    def chart(self):
        return self.checkout / "packaging/helm/headroom"

    def package(self, kind, directory):
        environment = {**os.environ, "HEADROOM_BUILD": str(self.build), "HEADROOM_DIST": str(directory)}
        return Path(run(self.checkout / "tools/package", kind, env=environment, timeout=1800).stdout.strip())

    @contextlib.contextmanager
    def image_on(self, worker, directory):
        worker.run(f"ctr -n k8s.io images import {worker.share(self.package('image', directory))}")
        yield
        worker.run("ctr -n k8s.io images ls -q | grep -v lab.test | xargs -r ctr -n k8s.io images rm --sync")


CURRENT = Release(REPOSITORY, BUILD)


def helm(cluster, *arguments, **options):
    return cluster.run(tool("helm"), "--namespace", NAMESPACE, *arguments, **options)


def install_chart(stage, release, *flags):
    stage.callback(helm, stage.cluster, "uninstall", "headroom", check=False)
    helm(stage.cluster, "install", "headroom", release.chart, "--create-namespace", *flags)


def await_healthy(agent):
    agent.await_condition(CPU_CONDITION, "False", 180)
    agent.await_condition(DISK_CONDITION, "False")

    # On a busy worker, one call to the kubelet or the runtime can time out.
    def all_sources_answer():
        assert agent.sources("FAILED") == set()
        return {"kubelet", "checkpoint", "podresources", "cri", "cgroups", "usage"} <= agent.sources("OK")
    until(all_sources_answer, 60)


def await_end(agent):
    until(lambda: agent.worker.run("pgrep -x headroomd", check=False).returncode == 1, 120, "the agent to end")
