"""headroomd on the worker, under the project's own systemd unit."""
import json
import re
import shlex
from pathlib import Path

from .host import BUILD, REPOSITORY, run
from .objects import cpu_set
from .stage import NODE_PATH
from .wait import until

PREFIX = "headroom.internal/"
ANNOTATION = PREFIX + "report"
EXTENDED_RESOURCE = PREFIX + "exclusive-cpus"
TAINT = PREFIX + "disk-pressure-forecast"
CPU_CONDITION = "CpuRequestsMisaccounted"
DISK_CONDITION = "DiskPressureForecast"
MEMORY_CONDITION = "MemoryPressureForecast"
CONDITIONS = [CPU_CONDITION, DISK_CONDITION, MEMORY_CONDITION]

CONFIG = "/etc/headroom/headroomd.yaml"
DEFAULT_INTERVAL = ""  # an empty value leaves the default of headroomd
STATE = "/var/lib/headroom/state.json"
TOKEN = "/etc/headroom/token"
KUBELET_KUBECONFIG = "/etc/kubernetes/kubelet.conf"
UNIT = "/run/systemd/system/headroomd.service"
RIGHTS = {"/nodes": ["list", "watch"], "/pods": ["list", "watch"], "/nodes/status": ["patch"],
          "/events": ["create"]}


class Agent:
    def __init__(self, cluster):
        self.cluster = cluster
        self.worker = cluster.worker

    def install(self):
        programs = [self.worker.share(BUILD / name) for name in ["headroom", "headroomd"]]
        self.worker.run(f"install {' '.join(programs)} /usr/bin/")
        self._lend_libraries()
        self.worker.write(UNIT, (REPOSITORY / "systemd/headroomd.service").read_text())
        self.worker.run("systemctl daemon-reload")

    def _lend_libraries(self):
        """The programs are built here, and a newer guest has other releases of some of their libraries."""
        present = self.worker.output("ldconfig -p").split()
        needed = re.findall(r"=> (/\S+)", run("ldd", BUILD / "headroom", BUILD / "headroomd").stdout)
        if missing := [self.worker.share(path) for path in set(map(Path, needed)) if path.name not in present]:
            self.worker.run(f"install {' '.join(missing)} /usr/local/lib/; ldconfig")

    def uninstall(self):
        self.worker.run(f"rm -rf /usr/bin/headroom /usr/bin/headroomd {UNIT}; systemctl daemon-reload")

    def start(self, *flags, **config):
        """Start with the kubelet's credentials and, to keep tests short, a sample every 3 s."""
        defaults = {"kubeconfig": KUBELET_KUBECONFIG, "interval": "3s", "httpAddress": "127.0.0.1:9477"}
        self.worker.write(CONFIG, json.dumps({**defaults, **config}))
        if flags:
            command = shlex.join(["/usr/bin/headroomd", "--config", CONFIG, *flags])
            self.worker.write(f"{UNIT}.d/flags.conf", f"[Service]\nExecStart=\nExecStart={command}\n")
            self.worker.run("systemctl daemon-reload")
        self.worker.run("systemctl start headroomd")
        until(lambda: {"pods", "node"} <= self.sources("OK"), 60, "the agent to list its pods and its Node")

    def stop(self):
        self.worker.run("systemctl stop headroomd")

    def reset(self):
        """Stop it, and leave no trace of it on the worker or on the Node."""
        self.worker.run(f"""systemctl stop headroomd || true
            systemctl reset-failed headroomd || true
            rm -rf /etc/headroom /var/lib/headroom /run/headroom
            if [ -d {UNIT}.d ]; then rm -r {UNIT}.d; systemctl daemon-reload; fi""")
        self.cluster.api.patch(NODE_PATH + "/status", {
            "metadata": {"annotations": {ANNOTATION: None}},
            "status": {"conditions": [{"type": name, "$patch": "delete"} for name in CONDITIONS],
                       "capacity": {EXTENDED_RESOURCE: None}, "allocatable": {EXTENDED_RESOURCE: None}}},
            "strategic-merge")
        if TAINT in self.traces():
            self.cluster.kubectl("taint", "nodes", "--all", f"{TAINT}-")

    def kubeconfig_for(self, token):
        """Give the worker a kubeconfig that reads this token from a file, and return its path."""
        self.worker.write(TOKEN, token)
        self.worker.write("/etc/headroom/kubeconfig", self.cluster.kubeconfig(tokenFile=TOKEN))
        return "/etc/headroom/kubeconfig"

    def ask(self, *arguments, **options):
        return run(BUILD / "headroom", *arguments, "--agent", self.worker.agent_socket, check=False, **options)

    def report(self):
        return answer(self.ask("report", "-o", "json"))

    def snapshot(self):
        return answer(self.ask("capture"))

    def sources(self, state):
        return {each["name"] for each in self.report()["sources"] if each["state"] == state}

    def await_finding(self, name, pod=None, seconds=60):
        return until(lambda: finding(self.report(), name, pod), seconds, f"{name} on {pod or 'the node'}")

    def await_condition(self, name, status, seconds=60):
        until(lambda: self.cluster.status(name) == status, seconds, f"{name} to be {status}")
        return self.cluster.condition(name)

    def summary(self):
        """The annotation, decoded."""
        annotations = self.cluster.node()["metadata"].get("annotations", {})
        assert ANNOTATION in annotations
        return json.loads(annotations[ANNOTATION])

    def traces(self):
        """The names of all that Headroom has on the Node."""
        node = self.cluster.node()
        names = {*node["metadata"].get("annotations", {}), *node["status"]["capacity"], *node["status"]["allocatable"],
                 *(each["type"] for each in node["status"]["conditions"]),
                 *(each["key"] for each in node["spec"].get("taints", []))}
        return {name for name in names if name.startswith(PREFIX) or name in CONDITIONS}

    def unit(self, name):
        return self.worker.output(f"systemctl show --value -p {name} headroomd")

    def journal(self):
        """The entries of the unit's current run."""
        lines = self.worker.output(f"journalctl -o json _SYSTEMD_INVOCATION_ID={self.unit('InvocationID')}")
        return [json.loads(line) for line in lines.splitlines()]

    def http(self, path):
        return self.worker.output(f"curl -sSf -m 20 http://127.0.0.1:9477{path}")

    def metrics(self):
        rows = [line.rpartition(" ") for line in self.http("/metrics").splitlines() if line and line[0] != "#"]
        return {series: float(value) for series, _, value in rows}

    def thread_cpus(self):
        """Every CPU that any thread of headroomd may run on."""
        lists = self.worker.output("grep -hs Cpus_allowed_list /proc/$(pgrep -x headroomd)/task/*/status | cut -f2")
        return cpu_set(",".join(lists.split()))


def answer(done):
    """The JSON that `headroom` printed. Its exit status tells the verdict, so only silence is a failure."""
    assert done.stdout, f"exit status {done.returncode}: {done.stderr}"
    return json.loads(done.stdout)


def finding(report, name, pod=None):
    return next((each for each in report["findings"] if each["id"] == name and each.get("pod") == pod), None)


def named(items, key, value):
    matches = [each for each in items if each[key] == value]
    assert len(matches) == 1, f"expected one item with {key} {value} in {items}"
    return matches[0]
