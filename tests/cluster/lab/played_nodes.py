"""Plays the kubelets and agents of Nodes that have none. Each has two NUMA nodes with 8 CPUs to give."""
import base64
import ctypes
import itertools
import json
import time

from .agent import ANNOTATION, CPU_CONDITION
from .api import object_path

CPUS = 16
WRITABLE = 100 << 30
NUMA_CPUS = (range(2, 10), range(10, 18))
XXH64 = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64)(
    ("XXH64", ctypes.CDLL("libxxhash.so.0")))


def marks(uids):
    return base64.b64encode(b"".join(
        sorted((XXH64(uid.encode(), len(uid), 0) & 0xFFFFFF).to_bytes(3, "big") for uid in uids))).decode()


class PlayedNode:
    """Whole cores only, on a single NUMA node. A pod takes a while to stop, and each report comes late."""

    def __init__(self, plane, name, labels, rng):
        self.plane, self.rng = plane, rng
        self.path = object_path(plane.add_node(name, labels, {"cpu": str(CPUS)}))
        self.assigned, self.stop_at, self.report_at = {}, {}, None
        self.rejected = 0
        # The scheduler spares the older of two pods of one priority. With no such order, it may spare a pod that is
        # already terminating and evict another, so that the number of its victims is left to chance.
        self.start_times = itertools.count(int(time.time()))
        self.publish()

    def free(self):
        return {cpu for cpus in NUMA_CPUS for cpu in cpus}.difference(*self.assigned.values())

    def publish(self):
        halves = ["0-9", "10-17"]
        summary = {
            "formatVersion": 1, "countedPods": marks(uid for uid, cpus in self.assigned.items() if cpus),
            "cpu": {"policy": "static", "topologyPolicy": "single-numa-node"},
            "storage": {"writableBytes": WRITABLE, "promisedBytes": 0},
            "admission": {"layout": {"numaIds": [0, 1], "numaCpus": halves, "socketCpus": halves,
                                     "threadOffsets": [1], "threadCpus": ["0x2aaaa"]},
                          "reservedCpus": "0-1", "freeCpus": ",".join(map(str, sorted(self.free()))),
                          "options": ["full-pcpus-only"], "devicesKnown": True}}
        heartbeat = {"type": CPU_CONDITION, "status": "False",
                     "lastHeartbeatTime": time.strftime("%FT%TZ", time.gmtime())}
        self.plane.api.patch(self.path + "/status", {"metadata": {"annotations": {ANNOTATION: json.dumps(summary)}},
                                                     "status": {"conditions": [heartbeat]}}, "strategic-merge")
        self.report_at = None

    def changed(self):
        self.report_at = self.report_at or time.monotonic() + self.rng.uniform(0.5, 6)

    def admit(self, pod):
        wanted = int(pod["spec"]["containers"][0]["resources"].get("limits", {}).get("cpu", 0))
        choices = [sorted(self.free().intersection(cpus))[:wanted] for cpus in NUMA_CPUS]
        cpus = next((each for each in choices if len(each) == wanted and wanted % 2 == 0), None)
        self.assigned[pod["metadata"]["uid"]] = cpus or []
        self.rejected += cpus is None
        phase = "Failed" if cpus is None else "Running"
        started = time.strftime("%FT%TZ", time.gmtime(next(self.start_times)))
        self.plane.api.patch(object_path(pod) + "/status", {"status": {"phase": phase, "startTime": started}})
        self.changed()

    def remove(self, pod):
        self.plane.discard(pod)
        del self.assigned[pod["metadata"]["uid"]]
        self.changed()

    def step(self, pods):
        """`pods` are those that are bound to it."""
        now = time.monotonic()
        for pod in pods:
            uid = pod["metadata"]["uid"]
            if uid not in self.assigned:
                self.admit(pod)
            elif "deletionTimestamp" in pod["metadata"] and now > self.stop_at.setdefault(uid, now + self.rng.random()):
                self.remove(pod)
        if self.report_at and now > self.report_at:
            self.publish()
