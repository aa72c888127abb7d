"""Through each fault the agent stays up, marks just that source, publishes nothing false, and recovers by itself.

One agent and one phantom pod serve all of these tests, so the truth is known: the CPU condition is never False.
"""
import contextlib
import json
import threading
import time

import pytest

from lab.agent import CPU_CONDITION, DISK_CONDITION, RIGHTS, STATE, TOKEN, finding
from lab.api import ADDRESS, PORT, ApiError, object_path
from lab.objects import guaranteed, manifest, name_of, pod
from lab.stage import Stage
from lab.wait import throughout, until


class Scene:
    def __init__(self, stage, agent):
        self.stage, self.agent, self.cluster, self.worker = stage, agent, stage.cluster, stage.worker
        # A critical pod outlasts disk pressure.
        self.phantom = name_of(stage.phantom(priorityClassName="system-node-critical"))
        self.account = stage.account("agent", RIGHTS)
        self.secret, self.token = self.revocable_token("first-token")
        stage.callback(agent.reset)
        agent.start(kubeconfig=agent.kubeconfig_for(self.token))

    def revocable_token(self, name):
        secret = self.stage.create(manifest("v1", "Secret", name, "default"))
        return secret, self.stage.token(self.account, secret)

    def await_failed(self, sources, seconds=60):
        def just_these_failed():
            assert self.agent.sources("FAILED") == sources
            return True
        until(just_these_failed, seconds, every=2)

    def await_recovery(self):
        self.await_failed(set(), 120)
        self.agent.await_finding("PhantomCpuRequest", self.phantom)
        self.agent.await_condition(CPU_CONDITION, "True", 120)
        self.agent.await_condition(DISK_CONDITION, "False", 300)

    def await_publication(self):
        """Change the node, and see the change reach the annotation: the watch and the writes both work."""
        def published(cpus):
            until(lambda: self.agent.summary()["cpu"].get("exclusiveCpusNow") == cpus, 150, f"{cpus} free CPUs")
        published(4)
        probe = self.stage.run(pod("probe", guaranteed(2)))
        published(2)
        self.stage.remove(probe)

    def probes_pass(self):
        return self.agent.http("/livez") is not None and self.agent.http("/readyz") is not None


@contextlib.contextmanager
def published_conditions(cluster):
    """Collect every (type, status) that the Node shows meanwhile."""
    seen, done = set(), threading.Event()

    def poll():
        while not done.wait(1):
            with contextlib.suppress(ApiError):
                seen.update((each["type"], each["status"]) for each in cluster.node()["status"]["conditions"])
    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


@contextlib.contextmanager
def survived(scene, disk_alarm=False, same_process=True):
    scene.await_recovery()
    pid = scene.agent.unit("MainPID")
    with published_conditions(scene.cluster) as seen:
        try:
            yield
            scene.await_recovery()
        finally:
            print(scene.worker.output("journalctl -u headroomd -n 40 --no-hostname"))
    assert (scene.agent.unit("MainPID") == pid) == same_process
    assert (CPU_CONDITION, "False") not in seen
    assert ((DISK_CONDITION, "True") in seen) == disk_alarm


@contextlib.contextmanager
def fault(scene, cause, cure):
    try:
        scene.worker.run(cause)
        yield
    finally:
        scene.worker.run(cure)


@pytest.fixture(scope="module")
def scene(cluster, installed_agent):
    with Stage(cluster) as stage:
        yield Scene(stage, installed_agent)


def test_containerd_restarts(scene):
    with survived(scene), fault(scene, "systemctl stop containerd", "systemctl start containerd"):
        scene.await_failed({"cri"})
        assert scene.agent.ask("report").returncode != 0
        assert scene.agent.metrics()['headroom_source_up{source="cri"}'] == 0
        assert any(each.get("HEADROOM_SOURCE") == "cri" for each in scene.agent.journal())
        throughout(scene.probes_pass, 20, "the probes pass", every=5)


def test_the_kubelet_restarts(scene):
    with survived(scene):
        with fault(scene, "systemctl stop kubelet", "systemctl start kubelet"):
            scene.await_failed({"podresources"})
            throughout(lambda: scene.agent.report()["cpu"].get("reservedCpus") == "0-1", 20, "the reservation is known")
        scene.stage.await_kubelet()


def test_the_api_server_restarts(scene):
    with survived(scene):
        scene.cluster.stop_api_server()
        try:
            scene.await_failed({"pods", "node"})
            assert scene.agent.report()["estimate"]
            assert scene.probes_pass()
            assert scene.cluster.headroom("drain", "w0").returncode == 3
        finally:
            scene.cluster.start_api_server()


def test_the_api_is_cut_off_for_two_minutes(scene, record_property):
    def rules(action):
        return (f"iptables {action} OUTPUT -p tcp -d {ADDRESS} --dport {PORT} -j DROP;"
                f"iptables {action} INPUT -p tcp -s {ADDRESS} --sport {PORT} -j DROP")

    with survived(scene):
        with fault(scene, rules("-I"), rules("-D")):
            throughout(scene.probes_pass, 120, "the probes pass", every=10)
            scene.await_failed({"pods", "node"}, 30)
            assert finding(scene.agent.report(), "PhantomCpuRequest", scene.phantom)
        restored_at = time.monotonic()
        scene.await_failed(set(), 120)
        record_property("API cut off: seconds to recover", round(time.monotonic() - restored_at))
        scene.await_publication()


def test_the_token_rotates(scene):
    def old_token_is_refused():
        try:
            scene.cluster.api_as(scene.token).get("/api/v1/nodes")
        except ApiError as error:
            return error.code == 401

    errors = 'headroom_api_writes_total{result="error"}'
    with survived(scene):
        before = scene.agent.metrics().get(errors, 0)
        scene.worker.write(TOKEN, scene.revocable_token("second-token")[1])
        scene.stage.api.delete(object_path(scene.secret))
        until(old_token_is_refused, 60)
        scene.await_publication()
        assert scene.agent.metrics().get(errors, 0) == before


def test_a_cpu_goes_offline(scene):
    switch = "/sys/devices/system/cpu/cpu7/online"
    with survived(scene):
        with fault(scene, f"echo 0 >{switch}", f"echo 1 >{switch}"):
            until(lambda: scene.agent.report()["topology"]["cpus"] == 7, 60, "seven CPUs")
            # The checkpoint still lists that CPU, so the kubelet would refuse to start.
            scene.agent.await_finding("KubeletRestartUnsafe")
            scene.await_failed(set())
        until(lambda: scene.agent.report()["topology"]["cpus"] == 8, 60, "eight CPUs")
        until(lambda: not finding(scene.agent.report(), "KubeletRestartUnsafe"), 60, "the finding to clear")


def test_it_is_killed_while_it_saves(scene):
    def sample_times(history):
        return [each for series in history["series"].values() for each in series.get("times", [])]

    with survived(scene, same_process=False):
        until(lambda: scene.worker.run(f"test -s {STATE}"), 90, "a first save")
        pid = scene.agent.unit("MainPID")
        # strace delivers the SIGKILL when the new state is written but not yet in place.
        trace = scene.worker.run(f"timeout 120 strace -qq -f -p {pid} -e trace=/^rename "
                                 "-e inject=/^rename:error=EINTR:signal=KILL", check=False).stderr
        assert "state.json" in trace and "killed by SIGKILL" in trace
        saved = json.loads(scene.worker.output(f"cat {STATE}"))["history"]
        until(lambda: scene.agent.unit("MainPID") not in (pid, "0") and scene.agent.report(), 90, "a new agent")
        assert min(sample_times(scene.agent.snapshot()["history"])) <= max(sample_times(saved))
        scene.worker.run(f"test ! -e {STATE}.damaged")
        throughout(scene.probes_pass, 20, "the probes pass", every=5)


def test_a_damaged_state_file_is_set_aside(scene):
    with survived(scene, same_process=False):
        scene.worker.run(f"systemctl stop headroomd; truncate -s 100 {STATE}; systemctl start headroomd")
        assert scene.worker.output(f"stat -c %s {STATE}.damaged") == "100"
        assert any("state.json" in each["MESSAGE"] and each["PRIORITY"] == "4" for each in scene.agent.journal())


def test_the_disk_fills_completely(scene):
    # Root may also use the reserved blocks, which the second command takes.
    fill = "fallocate -l $(df -B1 --output=avail / | tail -1) /fill-1; cat /dev/zero >/fill-2 || true"
    with survived(scene, disk_alarm=True):
        until(lambda: scene.worker.run(f"test -s {STATE}"), 90, "a first save")
        with fault(scene, fill, "rm -f /fill-1 /fill-2"):
            scene.agent.await_condition(DISK_CONDITION, "True", 90)

            def alarm_holds():
                report = scene.agent.report()
                assert report["storage"]["writableBytes"] == "0"
                return finding(report, "DiskPressureForecast")["severity"] == "CRITICAL"
            until(alarm_holds, 30)
            # Long enough for a save to meet the full disk.
            throughout(alarm_holds, 60, "the alarm holds", every=5)
            scene.await_failed(set())
            assert json.loads(scene.worker.output(f"cat {STATE}"))["history"]
