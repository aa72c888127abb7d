"""Stages situations on the cluster, and undoes each of them when it is closed."""
import contextlib
import json
import time

import yaml

from .api import object_path
from .control_plane import NODE
from .objects import container, manifest, name_of, pod
from .wait import until

KUBELET_CONFIG = "/etc/kubernetes/kubelet.yaml"
NODE_PATH = f"/api/v1/nodes/{NODE}"
POD_SECONDS = 180


class Stage(contextlib.ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster
        self.api = cluster.api
        self.worker = cluster.worker
        self.callback(self._await_clean_node)

    def undo(self, script):
        self.callback(self.worker.run, script)

    def namespace(self, name):
        """Namespaces stay: they are slow to delete, and hold nothing afterwards."""
        self.api.ensure(manifest("v1", "Namespace", name))
        self.api.ensure(manifest("v1", "ServiceAccount", "default", name))

    def create(self, item):
        if namespace := item["metadata"].get("namespace"):
            self.namespace(namespace)
        created = self.api.create(item)
        self.callback(self.api.delete, object_path(created))
        return created

    def current(self, item):
        return self.api.get(object_path(item))

    def phase(self, pod):
        return self.current(pod)["status"]["phase"]

    def await_running(self, pod):
        until(lambda: self.phase(pod) == "Running", POD_SECONDS, f"{name_of(pod)} to run")
        return self.current(pod)

    def run(self, pod):
        return self.await_running(self.create(pod))

    def remove(self, *pods):
        for each in pods:
            self.api.delete(object_path(each))
        for each in pods:
            until(lambda: not self.api.find(object_path(each)), POD_SECONDS, f"{name_of(each)} to go")

    def submit(self, item):
        """The pod as created, and the kubelet's reason for rejecting it, or "" once it runs."""
        created = self.create(item)
        until(lambda: self.phase(created) != "Pending", POD_SECONDS, "the kubelet's verdict", every=0.5)
        return created, self.current(created)["status"].get("reason", "")

    def await_refusal(self, pod):
        """The scheduler's reason for leaving a pod pending."""
        def refusal():
            conditions = self.current(pod)["status"].get("conditions", [])
            return next((each["message"] for each in conditions if each.get("reason") == "Unschedulable"), None)
        return until(refusal, 60)

    def run_static(self, *pods):
        """Write or replace static pods, and return their mirror pods once those run."""
        mirrors = []
        for item in pods:
            self.namespace(item["metadata"]["namespace"])
            mirror = manifest("v1", "Pod", f"{item['metadata']['name']}-{NODE}", item["metadata"]["namespace"])
            mirrors.append((mirror, self.api.find(object_path(mirror))))
            path = f"/etc/kubernetes/manifests/{item['metadata']['name']}.json"
            self.undo(f"rm -f {path}")
            self.worker.write(path, json.dumps(item))
        for mirror, old in mirrors:
            if old:
                until(lambda: kubelet_uid(self.current(mirror)) != kubelet_uid(old), POD_SECONDS, "a new mirror pod")
        return [self.await_running(mirror) for mirror, _ in mirrors]

    def pin(self, pod, cpus):
        """Confine a pod from outside the kubelet, as workload partitioning does."""
        qos = pod["status"]["qosClass"].lower()
        parent = "kubepods" if qos == "guaranteed" else f"kubepods-{qos}"
        self.worker.run(f"systemctl set-property --runtime {parent}-pod{kubelet_uid(pod).replace('-', '_')}.slice "
                        f"AllowedCPUs={cpus}")

    def cgroup_figure(self, pod, name):
        uid = kubelet_uid(pod).replace("-", "_")
        return int(self.worker.output(f"cat $(find /sys/fs/cgroup/kubepods.slice -name '*pod{uid}.slice')/{name}"))

    def phantom(self, name="pinned", **spec):
        """Run a pod with a plain CPU request on the reserved CPUs."""
        running = self.run(pod(name, container(requests={"cpu": "200m"}), **spec))
        self.pin(running, "0-1")
        return running

    def assignments(self):
        """The kubelet's CPU checkpoint: pod UID to container name to CPU list."""
        return json.loads(self.worker.output("cat /var/lib/kubelet/cpu_manager_state")).get("entries", {})

    def kept_entries(self):
        """Up to 1.31 the checkpoint keeps the last pod that the kubelet was offered, until the next."""
        return 1 if int(self.cluster.kubelet_version().split(".")[1]) <= 31 else 0

    def events(self, pod):
        """The reasons of the Events that the agent put on a pod."""
        events = self.api.items(f"/apis/events.k8s.io/v1/namespaces/{pod['metadata']['namespace']}/events")
        return {each["reason"] for each in events if each.get("reportingController") == "headroom.internal/agent"
                and each["regarding"].get("uid") == kubelet_uid(pod)}

    def victims_until(self, last, others, seconds=300):
        """The names of the pods that the kubelet evicts, in its order, up to `last`."""
        names = {each["metadata"]["uid"]: name_of(each) for each in [*others, last]}

        # Statuses do not tell the order: one can be late, and several can have changed by the first look.
        def by_events():
            events = sorted(self.api.items("/api/v1/events?fieldSelector=reason=Evicted"),
                            key=lambda each: each["firstTimestamp"])
            uids = dict.fromkeys(each["involvedObject"].get("uid") for each in events)
            victims = [names[uid] for uid in uids if uid in names]
            return name_of(last) in victims and victims
        return until(by_events, seconds, f"the eviction of {name_of(last)}")

    def edit_kubelet_config(self, **settings):
        original = self.worker.run(f"cat {KUBELET_CONFIG}").stdout
        # With its old time, since the agent distrusts a file that is newer than the kubelet.
        self.undo(f"touch -d @{self.worker.output(f'stat -c %Y {KUBELET_CONFIG}')} {KUBELET_CONFIG}")
        self.callback(self.worker.write, KUBELET_CONFIG, original)
        self.worker.write(KUBELET_CONFIG, yaml.safe_dump({**yaml.safe_load(original), **settings}))

    def reconfigure_kubelet(self, **settings):
        self.callback(self.restart_idle_kubelet)
        self.edit_kubelet_config(**settings)
        self.restart_idle_kubelet()

    def await_kubelet(self):
        until(lambda: self.api.get(f"{NODE_PATH}/proxy/healthz"), 180, "the kubelet")
        until(self.cluster.is_schedulable, 180)

    def taint(self, key, effect):
        self.cluster.kubectl("taint", "node", NODE, f"{key}:{effect}")
        self.callback(self.cluster.kubectl, "taint", "node", NODE, f"{key}-", check=False)

    def spare_node(self, name="w1"):
        """A Node that is ready and roomy, with no kubelet behind it."""
        room = {"cpu": "8", "memory": "16Gi", "ephemeral-storage": "100Gi", "pods": "110"}
        # Without a new heartbeat, the node controller takes it for an earlier Node of that name, long silent.
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": time.strftime("%FT%TZ", time.gmtime())}
        node = manifest("v1", "Node", name, status={"capacity": room, "allocatable": room, "conditions": [ready]})
        node["metadata"]["labels"] = {"kubernetes.io/hostname": name, "kubevirt.io/schedulable": "true"}
        self.create(node)
        until(lambda: not self.current(node)["spec"].get("taints"), 60, f"{name} to lose its not-ready taint")
        return node

    def account(self, name, rights):
        """A service account with these cluster-wide rights: {"group/resource": [verbs]}."""
        rbac = "rbac.authorization.k8s.io"
        rules = [{"apiGroups": [key.partition("/")[0]], "resources": [key.partition("/")[2]], "verbs": verbs}
                 for key, verbs in rights.items()]
        self.create(manifest(f"{rbac}/v1", "ClusterRole", name, rules=rules))
        self.create(manifest(f"{rbac}/v1", "ClusterRoleBinding", name,
                             roleRef={"apiGroup": rbac, "kind": "ClusterRole", "name": name},
                             subjects=[{"kind": "ServiceAccount", "name": name, "namespace": "default"}]))
        return self.create(manifest("v1", "ServiceAccount", name, "default"))

    def token(self, account, bound_to=None):
        """A token of the account. One that is bound to a pod or a Secret ends with it."""
        reference = bound_to and {"apiVersion": "v1", "kind": bound_to["kind"], "name": bound_to["metadata"]["name"]}
        spec = {"boundObjectRef": reference, "expirationSeconds": 4 * 3600}
        return self.api.request("POST", object_path(account) + "/token", {"spec": spec})["status"]["token"]

    def _await_no_pods(self):
        until(lambda: not self.api.items("/api/v1/pods"), POD_SECONDS, "all pods to go")

    def restart_idle_kubelet(self):
        self._await_no_pods()
        self.worker.run("systemctl stop kubelet; rm -f /var/lib/kubelet/*_manager_state; systemctl start kubelet")
        until(lambda: self.assignments() == {}, 180, "a new CPU checkpoint")
        self.await_kubelet()

    def _await_clean_node(self):
        self._await_no_pods()
        until(lambda: len(self.assignments()) <= self.kept_entries(), 120, "the kubelet to free all CPUs")
        until(lambda: not self.worker.output("ls /var/lib/kubelet/pods"), 120, "the pods' directories to go")
        until(self.cluster.is_schedulable, 180)


def kubelet_uid(pod):
    """The UID that names a pod's cgroup. A mirror pod has another."""
    return pod["metadata"].get("annotations", {}).get("kubernetes.io/config.hash", pod["metadata"]["uid"])
