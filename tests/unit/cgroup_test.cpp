#include "cgroup/layout.h"
#include "cgroup/reader.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace headroom {
namespace {

TEST_CASE("cgroup names give pod UIDs and container ids under both drivers") {
  CHECK(pod_uid_of("kubepods-pod1a_2b.slice") == "1a-2b");
  CHECK(pod_uid_of("kubelet-kubepods-burstable-pod1a_2b.slice") == "1a-2b");
  CHECK(pod_uid_of("pod1a-2b") == "1a-2b");
  for (const char* other : {"kubepods-burstable.slice", "besteffort", "pod", ".slice"}) CHECK_FALSE(pod_uid_of(other));
  for (const char* name : {"cri-containerd-abc.scope", "crio-abc.scope", "crio-abc", "abc"}) {
    CHECK(child_id_of(name) == "abc");
  }
  CHECK(child_id_of("crio-conmon-abc.scope") != "abc");
}

TEST_CASE("a container's cpuset is inherited, and includes its isolated children") {
  const Scratch tree;
  const std::string pod = "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-poda.slice/";
  tree.write("cpuset.cpus.effective", "0-7\n");
  tree.write(pod + "crio-a.scope/cgroup.procs", "");
  tree.write(pod + "crio-b.scope/cpuset.cpus.effective", "0-7\n");
  tree.write(pod + "crio-b.scope/container/cpuset.cpus.effective", "1\n");
  tree.write(pod + "crio-b.scope/container/cgroup-child/cpuset.cpus.effective", "2-3\n");
  tree.write(pod + "crio-c.scope/cpuset.cpus.effective", "garbled");
  CHECK(mismatch(must(read_cgroups({tree.path()})).cgroups, R"(
pods:
  - uid: a
    children: [{id: a, effectiveCpus: 0-7}, {id: b, effectiveCpus: 1-3}, {id: c, effectiveCpus: null}])") == "");
}

struct SweptNode {
  SweptNode() {
    tree.write("cpuset.cpus.effective", "0-7");
    write("memory.current", "0");
    write("memory.stat", "anon 0");
    write("one/cpuset.cpus.effective", "0-7");
    merge_yaml(R"(
checkpoint: {defaultCpus: 0-7}
pods: {items: [{metadata: {uid: a}, spec: {containers: [{name: app}]},
                status: {phase: Running, containerStatuses: [{name: app, containerID: "cri://one"}]}}]})",
               snapshot);
    read();
  }
  void write(const std::string& name, const std::string& text) const { tree.write("kubepods/poda/" + name, text); }
  v1::Cgroups::Pod read() {
    const Readings readings(snapshot);
    sweep.begin(readings.pods, snapshot.checkpoint());
    return must(read_cgroups({tree.path()}, &sweep)).cgroups.pods(0);
  }
  // Of eight readings, how many see a change that nothing else gives away.
  int fresh_readings() {
    int fresh = 0;
    for (int tasks = 1; tasks <= 8; ++tasks) {
      write("pids.current", std::to_string(tasks));
      fresh += read().tasks() == tasks ? 1 : 0;
    }
    return fresh;
  }

  Scratch tree;
  v1::Snapshot snapshot;
  CgroupSweep sweep;
};

TEST_CASE_FIXTURE(SweptNode, "a steady pod's cgroup is read in its turn, and any other each time") {
  SUBCASE("steady") { CHECK(fresh_readings() == 2); }
  SUBCASE("with CPUs of its own") {
    merge_yaml("checkpoint: {entries: [{podUid: a, container: app, cpus: 2-3}]}", snapshot);
    CHECK(fresh_readings() == 8);
  }
  SUBCASE("until it follows the shared pool") {
    merge_yaml("checkpoint: {defaultCpus: 0-3}", snapshot);
    CHECK(fresh_readings() == 8);
  }
  SUBCASE("with a new container") {
    snapshot.mutable_pods()->mutable_items(0)->mutable_status()->mutable_container_statuses(0)->set_container_id(
        "cri://two");
    CHECK(fresh_readings() == 8);
  }
  SUBCASE("once it has been pinned from outside") {
    write("one/cpuset.cpus.effective", "0");
    CHECK(fresh_readings() >= 5);
    CHECK(read().children(0).effective_cpus() == "0");
  }
  SUBCASE("when its memory moves") {
    for (const std::int64_t bytes : {2 << 20, 4 << 20}) {
      write("memory.current", std::to_string(bytes));
      CHECK(read().working_set_bytes() == bytes);
    }
  }
}

TEST_CASE_FIXTURE(SweptNode, "a kill shows what a pod took, even if the last reading found it at the limit") {
  merge_yaml("checkpoint: {entries: [{podUid: a, container: app, cpus: 2-3}]}", snapshot);
  const auto rise_at = [&](int peak, int kills) {
    write("memory.peak", std::to_string(peak));
    tree.write("kubepods/memory.events", fmt::format("oom {0}\noom_kill {0}\n", kills));
    tree.write("kubepods/memory.events.local", fmt::format("oom {}\n", kills));
    return read().peak_rise_bytes();
  };
  CHECK(rise_at(100, 0) == 0);
  SUBCASE("what it held at first is no rise") { CHECK(rise_at(100, 1) == 0); }
  SUBCASE("since the last reading") { CHECK(rise_at(900, 1) == 800); }
  SUBCASE("since the one before") {
    CHECK(rise_at(900, 0) == 0);
    CHECK(rise_at(900, 1) == 800);
    CHECK(rise_at(900, 2) == 0);
  }
}

TEST_CASE("cgroup v1 is absent, and a missing mount is a failure") {
  const Scratch tree;
  tree.write("cpuset/kubepods/tasks", "");
  CHECK(read_cgroups({tree.path()}).error().absent);
  CHECK_FALSE(read_cgroups({tree / "missing"}).error().absent);
}

struct KataNode {
  void use(const std::string& cgroup, std::int64_t total_mib, std::int64_t guest_mib) const {
    tree.write(cgroup + "/memory.current", std::to_string(total_mib << 20));
    tree.write(cgroup + "/memory.stat", fmt::format("inactive_file 0\nshmem {}\n", guest_mib << 20));
  }

  v1::Report report() const {
    v1::Snapshot snapshot = scene_snapshot({R"(
machine: {cpus: 8}
pods:
  - name: vm
    runtimeClassName: kata
    overhead: {cpu: 250m, memory: 160Mi}
    containers: [{limits: {cpu: 5, memory: 17Gi}}])"});
    *snapshot.mutable_cgroups() = must(read_cgroups({tree.path(), "", "", {}, {{"vm", "sandbox"}}})).cgroups;
    return report_of(snapshot);
  }

  Scratch tree;
};

TEST_CASE_FIXTURE(KataNode, "Kata's host-side cost is the same in each cgroup layout, and apart from the guest") {
  SUBCASE("all in the pod's cgroup") { use("kubepods/podvm/kata_sandbox", 4396, 4096); }
  SUBCASE("all but the vCPUs outside it") {
    use("kubepods/podvm/kata_sandbox", 4100, 4096);
    use("kata_overhead/sandbox", 296, 0);
    use("kata_overhead/another", 999, 0);
  }
  SUBCASE("outside it, under the systemd driver") {
    use("kubepods.slice/kubepods-podvm.slice/cri-containerd-sandbox.scope", 4100, 4096);
    use("kubepods-podvm.slice:cri-containerd:sandbox", 296, 0);
  }
  CHECK(mismatch(report(), R"(
cpu: {requestedMillis: 5250}
memory: {requestedBytes: 17568Mi}
overheads:
  - {declaredMemoryBytes: 160Mi, measuredMemoryBytes: 300Mi, inseparableMemoryBytes: 4Gi,
     guestVcpus: 6, guestMemoryBytes: 19Gi}
findings: [{id: OverheadMismatch, fix: '...{cpu: 250m, memory: 375Mi}...'}])") == "");
}

TEST_CASE_FIXTURE(KataNode, "a guest's own memory is never taken for overhead") {
  use("kubepods/podvm/kata_sandbox", 4246, 4096);
  CHECK(mismatch(report(), "{overheads: [{measuredMemoryBytes: 150Mi}], findings: []}") == "");
  use("kubepods/podvm/kata_sandbox", 4246, 0);
  CHECK(mismatch(report(),
                 "{overheads: [{measuredMemoryBytes: null, inseparableMemoryBytes: 4246Mi}], findings: []}") == "");
}

TEST_CASE("CPU time spent in the guest is not overhead") {
  const auto after = [](int cpu_seconds, int guest_seconds) {
    v1::Snapshot snapshot = scene_snapshot({"pods: [{overhead: {cpu: 250m}}]"});
    v1::Cgroups::Pod& pod = *snapshot.mutable_cgroups()->add_pods();
    merge_yaml("{uid: pod, children: [{id: kata_s, processes: [{name: qemu}]}]}", pod);
    pod.mutable_children(0)->mutable_use()->set_cpu_seconds(cpu_seconds);
    pod.mutable_children(0)->mutable_processes(0)->set_guest_cpu_seconds(guest_seconds);
    return snapshot;
  };
  Timeline timeline;
  CHECK(mismatch(timeline.at(0, after(0, 0)), "overheads: [{measuredCpuMillis: null}]") == "");
  CHECK(mismatch(timeline.at(20, after(102, 100)), "{overheads: [{measuredCpuMillis: 100}], pendingFindings: []}") ==
        "");
}

}  // namespace
}  // namespace headroom
