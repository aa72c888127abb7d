"""The real headroomd, running on a generated node."""

import http.client
import json
import socket
import subprocess

import grpc

from . import metrics, programs, wait
from .client import Client


def free_port():
    """The port is left in TIME_WAIT: a server can listen on it, but for a minute the kernel gives it to no client."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def http_get(port, path, headers={}):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def confining_flags(node):
    """Keep every default of headroomd's inside the generated node."""
    return ["--host-root", node.host.root, "--kubeconfig", node.kubeconfig, "--socket", node.directory / "agent.sock",
            "--state-dir", node.directory / "state"]


def failed_sources(report):
    return {source["name"] for source in report["sources"] if source["state"] == "FAILED"}


def findings(report, key="findings"):
    return {(finding["id"], finding.get("pod")) for finding in report[key]}


def is_settled(report):
    states = {source["name"]: source["state"] for source in report["sources"]}
    return not failed_sources(report) and states["pods"] == states["node"] == "OK" and not report["estimate"]


class Agent:
    def __init__(self, node, *flags, interval="1s", env={}, build=programs.BUILD):
        self.socket = node.directory / "agent.sock"
        self.state_file = node.directory / "state/state.json"
        self.http_port = free_port()
        self._log = node.directory / f"agent-{self.http_port}.log"
        self._latest = None
        command = [build / "headroomd", *confining_flags(node),
                   "--http-address", f"127.0.0.1:{self.http_port}",
                   *(["--interval", interval] if interval else []), *flags]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), env=programs.environment(**env),
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.client = Client(f"unix:{self.socket}", options=[
            ("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 100)])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Returns the exit status."""
        self.client.channel.close()
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def log(self):
        return self._log.read_text(errors="replace")

    def report(self):
        """The latest report, or None before the first."""
        assert self.process.poll() is None, f"headroomd exited with {self.process.returncode}:\n{self.log()}"
        try:
            self._latest = self.client.call("GetReport")["report"]
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            return None
        return self._latest

    def wait_for(self, condition, what, seconds=60):
        """Returns the first report that meets the condition."""
        def matching():
            report = self.report()
            return report if report and condition(report) else None

        def explain():
            shown = {key: (self._latest or {}).get(key) for key in ("sources", "findings", "pendingFindings", "notes")}
            return f"{what}; the last report had {json.dumps(shown)}"

        return wait.until(matching, explain, seconds)

    def settled(self):
        return self.wait_for(is_settled, "every source to be read")

    def wait_for_failure(self, *names):
        return self.wait_for(lambda report: failed_sources(report) == set(names), f"just {names} to fail")

    def wait_for_finding(self, name, pod=None):
        return self.wait_for(lambda report: (name, pod) in findings(report), f"{name} on {pod or 'the node'}")

    def next_reports(self, count):
        """The latest report, and those that follow it."""
        reports = [self.wait_for(bool, "a report")]
        while len(reports) < count:
            reports.append(self.wait_for(lambda report: report["time"] != reports[-1]["time"], "another report"))
        return reports

    def get(self, path):
        return http_get(self.http_port, path)

    def metrics(self, name=None, **labels):
        status, text = self.get("/metrics")
        assert status == 200
        return [sample for sample in metrics.parse(text)
                if name in (None, sample.name) and labels.items() <= sample.labels.items()]

    def cli(self, command, *arguments, stdin=""):
        return programs.run("headroom", command, "--agent", self.socket, *arguments, stdin=stdin)
