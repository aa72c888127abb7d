#!/usr/bin/python3
"""Times headroom-extender at 5,000 nodes and 150,000 pods. Exits 1 when a target is missed."""
import contextlib
import http.server
import json
import queue
import random
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

import big_cluster  # noqa: E402
from fakenode.api import FakeApi  # noqa: E402
from fakenode.extender import Extender  # noqa: E402
from fakenode.pki import Authority  # noqa: E402

NODES, CALLS = 5000, 500
NAMES = [big_cluster.node_name(index) for index in range(NODES)]


def streaming_handler(lists, bindings):
    """Lists come whole, as from the API server's cache. The watch of pods sends `bindings`."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            resource = "pods" if "/pods" in self.path else "nodes"
            self.send_response(200)
            self.end_headers()
            if "watch=true" not in self.path:
                return self.wfile.write(lists[resource])
            events = bindings if resource == "pods" else queue.Queue()
            deadline = time.monotonic() + int(re.search(r"timeoutSeconds=(\d+)", self.path)[1])
            with contextlib.suppress(queue.Empty):
                while (left := deadline - time.monotonic()) > 0:
                    self.wfile.write(json.dumps({"type": "ADDED", "object": events.get(timeout=left)}).encode() + b"\n")
    return Handler


def as_list(items):
    return json.dumps({"metadata": {"resourceVersion": "1"}, "items": list(items)}).encode()


def new_pod(number, rng):
    """Each has a shape of its own, so no earlier answer can be used again."""
    limits = {"cpu": str(rng.choice([2, 3, 4, 8, 16, 32])), "memory": f"{1024 + number}Mi", "ephemeral-storage": "10Gi",
              **({"example.com/nic": "1"} if rng.random() < 0.3 else {})}
    return big_cluster.pod(1_000_000 + number, None, {"limits": limits, "requests": limits})


def with_init_container(pod):
    spec = pod["spec"]
    return {**pod, "spec": {**spec, "initContainers": [{**spec["containers"][0], "name": "init"}]}}


def work_seconds(extender, verb):
    found = re.search(rf'request_seconds_total{{verb="{verb}",code="200"}} (\S+)', extender.send("/metrics")[1])
    return float(found[1]) if found else 0


def measure(extender, verb, pods, after=lambda pod, answer: None):
    """Milliseconds: the median and the 99th percentile as the scheduler sees them, and the mean of its own work."""
    connection, times, before = extender.connect(), [], work_seconds(extender, verb)
    for pod in pods:
        body = json.dumps({"Pod": pod, "Nodes": None, "NodeNames": NAMES}).encode()
        started = time.perf_counter()
        connection.request("POST", "/" + verb, body)
        text = connection.getresponse().read()
        times.append((time.perf_counter() - started) * 1000)
        after(pod, json.loads(text))
    # With a watch down, every node would pass at no cost.
    assert re.findall(r"^headroom_extender_watch_up\S+ (\S+)", extender.send("/metrics")[1], re.M) == ["1", "1"]
    times.sort()
    return times[len(times) // 2], times[len(times) * 99 // 100], (work_seconds(extender, verb) - before) * 1000 / CALLS


def run(directory, pods, memory_manager):
    rng, bindings = random.Random(1), queue.Queue()
    api = FakeApi(Authority(directory / f"pki-{memory_manager}"))
    api._server.RequestHandlerClass = streaming_handler(
        {"nodes": as_list(big_cluster.node(index, memory_manager) for index in range(NODES)), "pods": pods}, bindings)
    (directory / "kubeconfig").write_text(api.kubeconfig())

    def bind(pod, answer):
        assert not answer["Error"]
        if answer["NodeNames"]:
            bindings.put({**pod, "spec": {**pod["spec"], "nodeName": rng.choice(answer["NodeNames"])}})
            time.sleep(0.005)

    with Extender(directory / "kubeconfig") as extender:
        extender.await_status("/readyz", 300)
        plain = [big_cluster.pod(2_000_000 + number, None, {"requests": {"cpu": "100m"}}) for number in range(CALLS)]
        bound = (new_pod(n, rng) for n in range(CALLS))
        with_init = (with_init_container(new_pod(2 * CALLS + n, rng)) for n in range(CALLS))
        rows = {"filter, each pod then bound": measure(extender, "filter", bound, bind),
                "filter, an init container": measure(extender, "filter", with_init, bind),
                "filter, none ever bound": measure(extender, "filter", (new_pod(CALLS + n, rng) for n in range(CALLS))),
                "filter, no view on the pod": measure(extender, "filter", plain),
                "prioritize": measure(extender, "prioritize", plain)}
        peak = extender.peak_mib()
    with contextlib.suppress(OSError):
        api.stop()
    print(f"{'with' if memory_manager else 'without'} the Memory Manager      median     p99   own work (ms)")
    for name, row in rows.items():
        print(f"  {name:28}" + "".join(f"{value:8.2f}" for value in row))
    print(f"  peak memory {peak:.0f} MiB")
    *judged, no_view, _ = rows.values()
    return all(row[1] < 10 for row in judged) and no_view[2] < 1 and peak < 256


def main():
    count = NODES * big_cluster.PODS_PER_NODE
    print(f"{NODES} nodes, {count} pods. Targets: p99 of filter 10 ms; 1 ms of work with no view; 256 MiB.")
    pods = as_list(big_cluster.pod(number, number % NODES) for number in range(count))
    threading.excepthook = lambda _: None  # the watches end with the extender
    with tempfile.TemporaryDirectory() as directory:
        return 0 if all([run(Path(directory), pods, each) for each in (False, True)]) else 1


if __name__ == "__main__":
    sys.exit(main())
