"""Rules that the kubelet's documentation leaves open, asked of the kubelet itself."""
import json

import pytest
from lab.agent import answer
from lab.objects import container, guaranteed, name_of, pod
from lab.stage import KUBELET_CONFIG, NODE_PATH
from lab.wait import until

OVERRIDE = "/run/systemd/system/kubelet.service.d/arguments.conf"
DROP_INS = "/etc/kubernetes/kubelet.conf.d"
WITH_FILE = f"--config {KUBELET_CONFIG}"
ONLY_FLAGS = ("--client-ca-file /etc/kubernetes/ca.crt --cgroup-driver systemd --cpu-manager-policy static "
              "--cpu-manager-policy-options full-pcpus-only=true --reserved-cpus 0-1 "
              "--cpu-manager-policy-options strict-cpu-reservation=true")


def restart_kubelet_with(stage, arguments):
    stage.callback(stage.await_kubelet)
    stage.undo(f"rm -f {OVERRIDE}; systemctl daemon-reload; systemctl restart kubelet")
    stage.worker.write(OVERRIDE, "[Service]\nExecStart=\nExecStart=/usr/local/bin/kubelet "
                                 f"--kubeconfig /etc/kubernetes/kubelet.conf {arguments.replace('%', '%%')}\n")
    stage.worker.run("systemctl daemon-reload; systemctl restart kubelet")
    stage.await_kubelet()


@pytest.mark.parametrize("arguments", [
    f"{WITH_FILE} --config-dir {DROP_INS}",
    f"{WITH_FILE} --config-dir {DROP_INS} --eviction-hard=nodefs.available<7% --system-reserved memory=1Mi",
    ONLY_FLAGS,
], ids=["drop-in", "flags-over-drop-in", "no-file"])
def test_the_layers_give_what_configz_shows(stage, agent, arguments):
    stage.undo(f"rm -r {DROP_INS}")
    stage.worker.write(f"{DROP_INS}/10-eviction.conf", json.dumps({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "evictionHard": {"memory.available": "200Mi"}, "systemReserved": {"ephemeral-storage": "10Mi"}}))
    restart_kubelet_with(stage, arguments)
    agent.start()
    theirs = stage.api.get(f"{NODE_PATH}/proxy/configz")["kubeletconfig"]
    ours = agent.snapshot()["kubelet"]["config"]
    keys = ["evictionHard", "cpuManagerPolicy", "cpuManagerPolicyOptions", "reservedSystemCPUs", "maxPods",
            "enforceNodeAllocatable", "topologyManagerPolicy"]
    assert {key: ours.get(key) for key in keys} == {key: theirs.get(key) for key in keys}
    # The report has a note for each allocatable figure that differs from the Node's.
    until(lambda: agent.report()["notes"] == [], 60, "the kubelet's own allocatable")


def test_under_pressure_the_reason_is_the_pressure(cluster, stage, agent):
    stage.reconfigure_kubelet(evictionHard={"nodefs.available": "1500Mi"})
    agent.start()
    stage.undo("rm -f /var/tmp/ballast")
    stage.worker.run("fallocate -l $(($(df -B1 --output=avail / | tail -1) - (1 << 30))) /var/tmp/ballast")
    until(lambda: cluster.status("DiskPressure") == "True", 90, "disk pressure")
    for item in [pod("odd", guaranteed(3)), pod("huge", container(requests={"memory": "100Gi"}))]:
        fit = answer(agent.ask("fit", "-", "-o", "json", stdin=json.dumps(item)))
        created = stage.create(item)
        until(lambda: stage.phase(created) == "Failed", 60, "the kubelet's verdict")
        assert (fit["verdict"], fit["reasons"][0]["code"]) == ("REJECTED", stage.current(created)["status"]["reason"])


def test_a_hung_mount_makes_only_that_filesystem_unknown(stage, agent):
    # Only the agent is told that the logs are there, so that the kubelet does not hang with it.
    stage.undo("systemctl stop hung-mount || true; umount -l /mnt/logs || true")
    stage.worker.run(f"""mkdir -p /mnt/logs /etc/headroom; modprobe fuse
        (cat {KUBELET_CONFIG}; echo 'podLogsDir: /mnt/logs') >/etc/headroom/kubelet.yaml
        touch -r {KUBELET_CONFIG} /etc/headroom/kubelet.yaml  # a file newer than the kubelet is not believed""")
    phantom = name_of(stage.phantom())
    agent.start(kubeletConfig="/etc/headroom/kubelet.yaml")
    assert agent.sources("FAILED") == set()

    # A FUSE mount whose server never answers.
    stage.worker.run("systemd-run -u hung-mount sh -c 'exec 3<>/dev/fuse; "
                     "mount -i -c -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung /mnt/logs; sleep 600'")
    until(lambda: "filesystems" in agent.sources("FAILED"), 60, "the filesystem to be unknown")
    agent.await_finding("PhantomCpuRequest", phantom)
    report = agent.report()
    assert agent.sources("FAILED") <= {"filesystems", "usage"}
    assert "logs" not in report["storage"]["devices"][0]["roles"] and "writableBytes" in report["storage"]
    assert agent.http("/livez") == agent.http("/readyz") == "ok"

    stage.worker.run("umount -l -c /mnt/logs; systemctl stop hung-mount")
    until(lambda: agent.sources("FAILED") == set(), 60, "the filesystem to be read again")
