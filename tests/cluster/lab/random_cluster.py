"""Seeded Nodes, volumes and pods that exercise the scheduler's filters."""
from .objects import container, manifest, pod

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
NODES = [f"n{index}" for index in range(8)]
NODE_LABELS = {ZONE: ["a", "b", "c"], "rack": ["1", "2", "3", "4"], "disk": ["ssd", "hdd"]}
NAMESPACES = {"shop": {"team": "sales"}, "billing": {"team": "sales"}, "logs": {"team": "infra"}}
APPS = ["web", "db", "cache"]
TAINTS = [{"key": "dedicated", "value": "db", "effect": "NoSchedule"},
          {"key": "dedicated", "value": "web", "effect": "NoExecute"},
          {"key": "spot", "effect": "PreferNoSchedule"}]
CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
TOLERATIONS = [{"operator": "Exists"}, {"key": "dedicated", "operator": "Exists"}, {"key": "dedicated", "value": "db"},
               {"key": "dedicated", "operator": "Exists", "effect": "NoExecute"}, CORDON | {"operator": "Exists"}]
CLAIMS = ["data-0", "data-1", "data-2"]
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class RandomCluster:
    def __init__(self, rng):
        self.rng = rng

    def chance(self, share):
        return self.rng.random() < share

    def some(self, make, most):
        return [make() for _ in range(self.rng.randint(1, most))]

    def subset(self, values, most=2):
        return self.rng.sample(list(values), self.rng.randint(1, most))

    def node(self):
        """The arguments of BarePlane.add_node."""
        cordoned = self.chance(0.1)
        taints = [self.rng.choice(TAINTS)] * self.chance(0.35) + [CORDON] * cordoned
        return {"labels": {key: self.rng.choice(values) for key, values in NODE_LABELS.items() if self.chance(0.88)},
                "room": {"cpu": self.rng.choice(["2", "4", "8"])}, "taints": taints, "unschedulable": cordoned}

    def node_requirement(self):
        key = self.rng.choice(list(NODE_LABELS))
        operator = self.rng.choice(["In", "In", "NotIn", "Exists", "DoesNotExist", *["Gt", "Lt"] * (key == "rack")])
        most = {"In": 2, "NotIn": 2, "Gt": 1, "Lt": 1}.get(operator)
        return {"key": key, "operator": operator, "values": self.subset(NODE_LABELS[key], most) if most else []}

    def node_term(self):
        term = {"matchExpressions": self.some(self.node_requirement, 2)}
        if self.chance(0.15):
            term["matchFields"] = [{"key": "metadata.name", "operator": self.rng.choice(["In", "NotIn"]),
                                    "values": [self.rng.choice(NODES)]}]
        return term

    def bound_volume(self, namespace, claim):
        name = f"{namespace}-{claim}"
        local = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": self.subset(NODES)}]}
        terms = [local] if self.chance(0.4) else self.some(lambda: {"matchExpressions": [self.node_requirement()]}, 2)
        common = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        volume = manifest("v1", "PersistentVolume", name, spec={
            **common, "capacity": {"storage": "1Gi"}, "local": {"path": "/data"},
            "claimRef": {"namespace": namespace, "name": claim},
            "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}})
        request = manifest("v1", "PersistentVolumeClaim", claim, namespace,
                           spec={**common, "volumeName": name, "resources": {"requests": {"storage": "1Gi"}}})
        request["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        return volume, request

    def pod_selector(self, app):
        expression = {"key": "app", "operator": self.rng.choice(["In", "NotIn"]), "values": self.subset(APPS)}
        return self.rng.choices([{"matchLabels": {"app": app}}, {"matchLabels": {"app": self.rng.choice(APPS)}},
                                 {"matchExpressions": [expression]}, {}], [5, 3, 3, 1])[0]

    def pod_term(self, app, keys):
        term = {"topologyKey": self.rng.choice(keys), "labelSelector": self.pod_selector(app)}
        if self.chance(0.2):
            term["namespaces"] = self.subset(NAMESPACES)
        if self.chance(0.3):
            term["namespaceSelector"] = self.rng.choice([{}, {"matchLabels": {"team": "sales"}},
                                                         {"matchLabels": {"kubernetes.io/metadata.name": "logs"}}])
        if self.chance(0.35):
            term[self.rng.choice(["matchLabelKeys", "matchLabelKeys", "mismatchLabelKeys"])] = ["version"]
        return term

    def spread(self, app, key):
        rule = {"topologyKey": key, "maxSkew": self.rng.choice([1, 1, 1, 2]), "labelSelector": self.pod_selector(app),
                "whenUnsatisfiable": "DoNotSchedule"}
        if self.chance(0.1):
            rule["whenUnsatisfiable"] = "ScheduleAnyway"
        elif self.chance(0.35):
            rule["minDomains"] = self.rng.randint(2, 5)
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            if self.chance(0.6):
                rule[policy] = self.rng.choice(["Honor", "Ignore"])
        if self.chance(0.25):
            rule["matchLabelKeys"] = ["version"]
        return rule

    def host_port(self):
        return {"containerPort": 80, "hostPort": self.rng.choice([8080, 8080, 8081]),
                "protocol": self.rng.choice(["TCP", "TCP", "UDP"]),
                "hostIP": self.rng.choice(["", "0.0.0.0", "192.0.2.20", "192.0.2.21"])}

    def pod(self, name):
        app, affinity = self.rng.choice(APPS), {}
        main = container(requests={"cpu": self.rng.choice(["100m", "100m", "500m", "1500m"])})
        spec = {"hostNetwork": False, "affinity": affinity}
        if self.chance(0.15):
            spec["nodeSelector"] = {"disk": self.rng.choice(NODE_LABELS["disk"])}
        if self.chance(0.35):
            affinity["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": self.some(self.node_term, 2)}}
        if self.chance(0.3):
            affinity["podAffinity"] = {REQUIRED: self.some(lambda: self.pod_term(app, [HOSTNAME, ZONE, "rack"]), 2)}
        if self.chance(0.3):
            keys = [HOSTNAME, HOSTNAME, "rack", ZONE]
            affinity["podAntiAffinity"] = {REQUIRED: self.some(lambda: self.pod_term(app, keys), 2)}
        if self.chance(0.5):
            spec["topologySpreadConstraints"] = [self.spread(app, key) for key in self.subset([HOSTNAME, ZONE, "rack"])]
        if self.chance(0.4):
            spec["tolerations"] = self.subset(TOLERATIONS)
        if self.chance(0.2):
            spec["volumes"] = [{"name": each, "persistentVolumeClaim": {"claimName": each}}
                               for each in self.subset(CLAIMS)]
        if self.chance(0.3):
            main["ports"] = [self.host_port()]
        elif self.chance(0.15):
            sidecar = {"restartPolicy": "Always"} if self.chance(0.6) else {}
            spec["initContainers"] = [container("init", ports=[self.host_port()], **sidecar)]
        item = pod(name, main, namespace=self.rng.choices(list(NAMESPACES), [4, 1, 1])[0], node=None, **spec)
        item["metadata"]["labels"] = {"app": app, **({"version": self.rng.choice("12")} if self.chance(0.8) else {})}
        return item
