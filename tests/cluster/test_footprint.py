"""The chart's agent beside prometheus-node-exporter, on the same node with 30 pods. The figures are printed."""
import re
import shutil
import time
from pathlib import Path

import pytest

from lab.agent import KUBELET_KUBECONFIG
from lab.objects import container, pod
from lab.release import CURRENT, WITH_METRICS, NAMESPACE, await_healthy, install_chart
from lab.stage import KUBELET_CONFIG, Stage
from lab.wait import until

PODS = 30
SCRAPE_SECONDS, WARM_UP_SCRAPES, SCRAPES = 15, 9, 8
EXPORTER = "prometheus-node-exporter"


@pytest.fixture
def stage(cluster, installed_agent):
    """Never undone: with so many pods on the emulated node, a new cluster comes much sooner than they go."""
    installed_agent.uninstall()
    # Or the kubelet's housekeeping alone would take all of the one real CPU behind the node.
    cluster.worker.write("/etc/systemd/system/kubelet.service.d/calm.conf", f"""[Service]
        Environment=GOMAXPROCS=1
        ExecStart=
        ExecStart=/usr/local/bin/kubelet --config {KUBELET_CONFIG} --kubeconfig {KUBELET_KUBECONFIG} \\
            --housekeeping-interval=1m --cpu-manager-reconcile-period=1m --volume-stats-agg-period=1m""")
    cluster.worker.run("systemctl daemon-reload")
    stage = Stage(cluster)
    stage.restart_idle_kubelet()
    yield stage
    cluster.up()
    installed_agent.install()


def scrape(worker, urls, times):
    """How many of the scrapes found every source of the agent up."""
    whole = 0
    for _ in range(times):
        started = time.monotonic()
        whole += not re.search(r"^headroom_source_up\S* 0$", worker.output(f"curl -sSf -m 60 {' '.join(urls)}"), re.M)
        time.sleep(max(0.0, started + SCRAPE_SECONDS - time.monotonic()))
    return whole


def usage_of(worker, pid):
    """Seconds of CPU time, by the process's cgroup, and megabytes of anonymous and of resident memory."""
    lines = worker.output(f"cat /proc/{pid}/status /sys/fs/cgroup$(cut -d: -f3- /proc/{pid}/cgroup)/cpu.stat")
    fields = {words[0]: words[1] for words in map(str.split, lines.splitlines()) if len(words) > 1}
    return int(fields["usage_usec"]) / 1e6, int(fields["RssAnon:"]) * 1024 / 1e6, int(fields["VmRSS:"]) * 1024 / 1e6


def test_the_agent_beside_the_node_exporter(stage, installed_agent, tmp_path, record_property):
    agent, worker = installed_agent, stage.worker
    stage.enter_context(CURRENT.image_on(worker, tmp_path))
    # One at a time, since the emulated node's runtime times out on all at once.
    for index in range(PODS):
        stage.run(pod(f"app-{index}", container(requests={"cpu": "10m"})))
    install_chart(stage, CURRENT, *WITH_METRICS)
    worker.run(f"""install {worker.share(Path(shutil.which(EXPORTER)))} /usr/local/bin/
        systemd-run -u exporter {EXPORTER} --web.listen-address=127.0.0.1:9100""")
    await_healthy(agent)

    address = stage.api.items(f"/api/v1/namespaces/{NAMESPACE}/pods")[0]["status"]["podIP"]
    urls = [f"http://{address}:9477/metrics", "http://127.0.0.1:9100/metrics"]
    pids = worker.output("pgrep -x headroomd; systemctl show --value -p MainPID exporter").split()
    scrape(worker, urls, WARM_UP_SCRAPES)
    before, started = [usage_of(worker, pid) for pid in pids], time.monotonic()
    whole = scrape(worker, urls, SCRAPES)
    after, seconds = [usage_of(worker, pid) for pid in pids], time.monotonic() - started
    ours, theirs = ((100 * (last[0] - first[0]) / seconds, *last[1:]) for first, last in zip(before, after))
    for name, one, other in zip(["% of a CPU", "MB anonymous", "MB resident"], ours, theirs):
        record_property(f"agent and exporter, {name}", f"{one:.2f} and {other:.2f}: {one / other:.2f}")
    # The emulated runtime now and then answers too late, and the agent then has less to do.
    record_property("scrapes with every source up", f"{whole} of {SCRAPES}")

    until(lambda: not agent.sources("FAILED"), 180, "a sample with every source")
    assert len(agent.report()["storage"]["pods"]) == PODS + 1
    assert ".so" not in worker.output(f"cat /proc/{pids[0]}/maps")
