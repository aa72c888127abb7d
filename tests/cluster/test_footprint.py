"""The chart's agent beside prometheus-node-exporter, on the same node with 30 pods. The figures are printed."""
import shutil
import time
from pathlib import Path

import pytest

from lab.objects import container, pod
from lab.release import CURRENT, NAMESPACE, await_end, await_healthy, helm, install_chart

PODS = 30
SCRAPE_SECONDS, WARM_UP_SCRAPES, SCRAPES = 15, 9, 8
EXPORTER = "prometheus-node-exporter"


@pytest.fixture(autouse=True)
def bare_worker(installed_agent):
    installed_agent.uninstall()
    yield
    installed_agent.install()


def scrape(worker, urls, times):
    for _ in range(times):
        started = time.monotonic()
        worker.run(f"curl -sSf -m 60 {' '.join(urls)} >/dev/null")
        time.sleep(max(0.0, started + SCRAPE_SECONDS - time.monotonic()))


def usage_of(worker, pid):
    """Seconds of CPU time, by the process's cgroup, and megabytes of anonymous and of resident memory."""
    lines = worker.output(f"cat /proc/{pid}/status /sys/fs/cgroup$(cut -d: -f3- /proc/{pid}/cgroup)/cpu.stat")
    fields = {words[0]: words[1] for words in map(str.split, lines.splitlines()) if len(words) > 1}
    return int(fields["usage_usec"]) / 1e6, int(fields["RssAnon:"]) * 1024 / 1e6, int(fields["VmRSS:"]) * 1024 / 1e6


def test_the_agent_beside_the_node_exporter(cluster, stage, agent, tmp_path, record_property):
    worker = agent.worker
    stage.enter_context(CURRENT.image_on(worker, tmp_path))
    # One at a time, both ways: the emulated node's runtime times out on all at once.
    for index in range(PODS):
        stage.callback(stage.remove, stage.run(pod(f"app-{index}", container(requests={"cpu": "10m"}))))
    install_chart(stage, CURRENT)
    stage.undo(f"systemctl stop exporter; rm /usr/local/bin/{EXPORTER}")
    worker.run(f"""install {worker.share(Path(shutil.which(EXPORTER)))} /usr/local/bin/
        systemd-run -u exporter {EXPORTER} --web.listen-address=127.0.0.1:9100""")
    await_healthy(agent)

    address = stage.api.items(f"/api/v1/namespaces/{NAMESPACE}/pods")[0]["status"]["podIP"]
    urls = [f"http://{address}:9477/metrics", "http://127.0.0.1:9100/metrics"]
    pids = worker.output("pgrep -x headroomd; systemctl show --value -p MainPID exporter").split()
    scrape(worker, urls, WARM_UP_SCRAPES)
    before, started = [usage_of(worker, pid) for pid in pids], time.monotonic()
    scrape(worker, urls, SCRAPES)
    after, seconds = [usage_of(worker, pid) for pid in pids], time.monotonic() - started
    ours, theirs = ((100 * (last[0] - first[0]) / seconds, *last[1:]) for first, last in zip(before, after))
    for name, one, other in zip(["% of a CPU", "MB anonymous", "MB resident"], ours, theirs):
        record_property(f"agent and exporter, {name}", f"{one:.2f} and {other:.2f}: {one / other:.2f}")

    assert agent.sources("FAILED") == set()
    assert len(agent.report()["storage"]["pods"]) == PODS + 1
    assert ".so" not in worker.output(f"cat /proc/{pids[0]}/maps")
    helm(cluster, "uninstall", "headroom")
    await_end(agent)
