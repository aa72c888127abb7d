"""The chart's second scheduler and its extender, beside the API server, with the chart's configuration and rights."""
import json

import yaml

from .host import BUILD, REPOSITORY, run, tool
from .wait import until

NAME = "headroom"
VALUES = {"scheduler": {"enabled": True, "image": {"repository": "unused"}}}


def chart_objects(template, values, namespace="default"):
    text = run(tool("helm"), "template", "headroom", REPOSITORY / "packaging/helm/headroom", "--namespace", namespace,
               "--kube-version", "1.34.3", "-s", f"templates/{template}", "-f", "-", stdin=json.dumps(values)).stdout
    return [item for item in yaml.safe_load_all(text) if item]


class Scheduler:
    def __init__(self, stage):
        self.cluster, self.processes = stage.cluster, stage.cluster.namespace
        objects = chart_objects("scheduler.yaml", VALUES)
        created = {(item["kind"], item["metadata"]["name"]): stage.create(item)
                   for item in objects if item["kind"] not in ("Deployment", "Secret")}
        stage.callback(self.cluster.api.delete,
                       "/apis/coordination.k8s.io/v1/namespaces/default/leases/headroom-scheduler")

        def kubeconfig(account):
            path = self.cluster.directory / f"{account}.conf"
            path.write_text(self.cluster.kubeconfig(token=stage.token(created["ServiceAccount", account])))
            return str(path)

        config = yaml.safe_load(created["ConfigMap", "headroom-scheduler"]["data"]["config.yaml"])
        path = self.cluster.directory / "second-scheduler.yaml"
        path.write_text(json.dumps(config | {"clientConnection": {"kubeconfig": kubeconfig("headroom-scheduler")}}))
        for name in ("extender", "second-scheduler"):
            stage.callback(self.processes.stop, name)
        self.processes.start("extender", BUILD / "headroom-extender", "--kubeconfig", kubeconfig("headroom-extender"))
        until(lambda: self.processes.run("curl", "-sf", "--noproxy", "*", "http://127.0.0.1:9479/readyz"), 60)
        deployment, = (item for item in objects if item["kind"] == "Deployment")
        program, *flags = deployment["spec"]["template"]["spec"]["containers"][1]["command"]
        flags[flags.index("--config") + 1] = path
        self.processes.start("second-scheduler", tool(program), *flags)

    def kill_extender(self):
        self.processes.stop("extender")
