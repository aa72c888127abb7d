"""A real Prometheus beside the API server, which scrapes the worker's agent and evaluates the shipped rules."""
import http.client
import json
import urllib.parse

from .control_plane import NODE
from .host import REPOSITORY, run
from .wait import until

ADDRESS = ("127.0.0.1", 9090)
PAGES = 'ALERTS{alertstate="firing", severity="critical"}'


class Prometheus:
    def __init__(self, stage, target):
        self.namespace = stage.cluster.namespace
        directory = stage.cluster.directory / "prometheus"
        run("rm", "-rf", directory)
        directory.mkdir()
        self.targets = directory / "targets.json"
        self.scrape(target)
        (directory / "config.json").write_text(json.dumps({
            "global": {"scrape_interval": "15s", "evaluation_interval": "15s"},
            "rule_files": [str(REPOSITORY / "packaging/monitoring/alerts.yaml")],
            "scrape_configs": [{"job_name": "headroom", "file_sd_configs": [{"files": [str(self.targets)]}]}]}))
        stage.callback(self.namespace.stop, "prometheus")
        self.namespace.start("prometheus", "prometheus", f"--config.file={directory}/config.json",
                             f"--storage.tsdb.path={directory}/data", "--web.listen-address=%s:%d" % ADDRESS)
        until(lambda: self.query("headroom_findings"), 90, "the first scrape")

    def scrape(self, *targets):
        """As the chart's PodMonitor does, it names the instance after the node."""
        self.targets.write_text(json.dumps([{"targets": targets, "labels": {"instance": NODE}}]))

    def query(self, expression):
        connection = http.client.HTTPConnection(*ADDRESS)
        try:
            connection.sock = self.namespace.connect(ADDRESS, 30)
            connection.request("GET", "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
            response = connection.getresponse()
            body = response.read()
        except OSError as error:
            raise AssertionError(f"Prometheus does not answer: {error}") from error
        finally:
            connection.close()
        assert response.status == 200, body
        return json.loads(body)["data"]["result"]

    def alerts(self, selector='ALERTS{alertstate="firing"}'):
        return {(each["metric"]["alertname"], each["metric"].get("id")) for each in self.query(selector)}

    def pages(self):
        return self.alerts(PAGES)

    def pages_ever(self):
        return self.alerts(f"last_over_time({PAGES}[1d])")
