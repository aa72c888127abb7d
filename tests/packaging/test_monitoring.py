"""The alert rules and the dashboard, on a real Prometheus that scrapes a real headroomd."""

import contextlib
import json
import re
import shutil
import subprocess
import tempfile
import urllib.parse

import pytest
import yaml
from commands import CHECKOUT, PACKAGING, output_of
from fakenode import wait
from fakenode.agent import Agent, free_port, http_get
from fakenode.files import write
from fakenode.node import Node
from fakenode.pods import Pod, phantom

MONITORING = PACKAGING / "monitoring"
QUERIES = {f"{panel['title']} {target['refId']}": target["expr"]
           for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]
           for target in panel.get("targets", [])}
RULES = [rule for group in yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
         for rule in group["rules"]]
# The kubelet refuses to start with a threshold above the disk's size. One equal to it is always met.
DISK_BYTES = shutil.disk_usage(tempfile.gettempdir()).total
PRESSED = {"evictionHard": {"memory.available": "100Mi", "nodefs.available": str(DISK_BYTES)},
           "evictionSoft": {"memory.available": "200Mi"}, "evictionSoftGracePeriod": {"memory.available": "1m"}}
VICTIM = Pod("victim")


def exhaust_memory_behind_huge_pages(node):
    """Of 256 GiB, 240 are huge pages, and of the rest the kernel has taken the last 50 MiB."""
    item = node.object()
    item["status"]["capacity"]["hugepages-1Gi"] = item["status"]["allocatable"]["hugepages-1Gi"] = "240Gi"
    node.api.store.put("nodes", item)
    write(node.host.path("/sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages"), "240")
    node.host.cgroups.use_memory((16 << 30) - (50 << 20))
    write(node.host.path("/proc/meminfo"),
          f"MemTotal: {256 << 20} kB\nMemFree: 0 kB\nMemAvailable: 0 kB\nInactive(file): 0 kB")


@pytest.fixture(scope="module")
def node():
    """Short of disk and of memory, and with a device, so that every series exists."""
    with Node(phantom(), VICTIM, kubelet=PRESSED) as generated:
        exhaust_memory_behind_huge_pages(generated)
        generated.host.cgroups.count_kills(VICTIM, 0)
        generated.pod_resources.add_device("example.com/gpu", "gpu0", 1)
        item = generated.object()
        item["status"]["capacity"]["example.com/gpu"] = item["status"]["allocatable"]["example.com/gpu"] = "1"
        generated.api.store.put("nodes", item)
        yield generated


@pytest.fixture(scope="module")
def agent(node):
    with Agent(node) as running:
        running.wait_for_finding("PhantomCpuRequest", "infra/coredns")
        running.wait_for_finding("MemoryPressureForecast")
        node.host.cgroups.count_kills(VICTIM, 1)
        running.wait_for(lambda report: report["oomKills"] and "hostMillis" in report["cpu"], "a kill and a rate")
        yield running


@pytest.fixture(scope="module")
def query(agent, tmp_path_factory):
    directory, port = tmp_path_factory.mktemp("prometheus"), free_port()
    (directory / "config.json").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(MONITORING / "alerts.yaml")],
        "scrape_configs": [{"job_name": "headroom", "static_configs": [{"targets": [f"127.0.0.1:{agent.http_port}"]}]}],
    }))

    def is_ready():
        with contextlib.suppress(ConnectionError):
            return http_get(port, "/-/ready")[0] == 200

    def results(expression):
        status, body = http_get(port, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        assert status == 200, body
        return json.loads(body)["data"]["result"]

    command = ["prometheus", f"--config.file={directory}/config.json", "--log.level=warn",
               f"--storage.tsdb.path={directory}/data", f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(command) as server:
        try:
            wait.until(is_ready, "Prometheus")
            wait.until(lambda: results("count_over_time(headroom_build_info[1m]) > 2"), "three scrapes")
            yield results
        finally:
            server.terminate()


def test_the_rules_pass_their_tests():
    output_of("promtool", "check", "rules", "--lint-fatal", MONITORING / "alerts.yaml")
    output_of("promtool", "test", "rules", MONITORING / "alerts_test.yaml")
    tested = set(re.findall(r"alertname: (\w+)", (MONITORING / "alerts_test.yaml").read_text()))
    assert tested == {rule["alert"] for rule in RULES}


def test_the_metrics_pass_promtool(agent):
    output_of("promtool", "check", "metrics", input=agent.get("/metrics")[1])


def test_the_rules_the_dashboard_and_the_manual_name_the_metrics_that_exist(agent):
    def named_in(path):
        return set(re.findall(r"headroom_(?!extender_)\w+", path.read_text()))

    served = {sample.name for sample in agent.metrics()}
    assert named_in(MONITORING / "alerts.yaml") <= served
    assert named_in(MONITORING / "dashboard.json") <= served
    assert named_in(CHECKOUT / "docs/metrics.md") ^ served == set()


def test_the_manual_lists_the_alerts():
    listed = re.findall(r"`(Headroom\w+)`", (CHECKOUT / "docs/metrics.md").read_text())
    assert set(listed) == {rule["alert"] for rule in RULES}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_an_alert_links_to_its_entry(rule):
    link = rule["annotations"]["runbook_url"].replace("{{ $labels.id | toLower }}", "phantomcpurequest")
    page, anchor = link.split("#")
    assert re.search(f'### {anchor}$|<a id="{anchor}">', (CHECKOUT / page).read_text().lower(), re.M)


def test_the_real_findings_raise_their_alerts(query):
    raised = {(item["metric"]["alertname"], item["metric"].get("id")) for item in query("ALERTS")}
    assert raised == {("HeadroomFinding", "PhantomCpuRequest"), ("HeadroomCriticalFinding", "DiskPressureForecast"),
                      ("HeadroomEvictionForecast", "MemoryPressureForecast")}


@pytest.mark.parametrize("expression", QUERIES.values(), ids=QUERIES)
def test_a_dashboard_query_has_data(query, expression):
    assert query(expression.replace("$node", ".+").replace("$__rate_interval", "1m"))
