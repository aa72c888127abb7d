#include "base/text.h"
#include "kubelet/checkpoint.h"
#include "kubelet/config.h"
#include "kubelet/flags.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

Result<v1::Kubelet> layered(const std::string& file, const std::string& drop_in, const std::string& flags,
                            int minor = 34) {
  const std::string kind = "kind: KubeletConfiguration\n";
  return effective_config(
      {ConfigFile{"main", kind + file}, {{"drop-in", kind + drop_in}}, must(split_command_line("kubelet " + flags))},
      minor);
}

TEST_CASE("a command line is split as the kernel or a shell has it") {
  using namespace std::string_view_literals;
  CHECK(join(must(split_command_line("kubelet\0--a=b c"sv)), "|") == "kubelet|--a=b c");
  CHECK(join(must(split_command_line("# note\nkubelet --a='b c' \\\n --d=\"e\\\"\" f#g")), "|") ==
        "kubelet|--a=b c|--d=e\"|f#g");
  CHECK(contains(error_of(split_command_line("--a='b")), "never closed"));
  const KubeletFlags flags({"--config=a", "--fail-swap-on", "--root_dir", "/data", "--config", "b"});
  CHECK(flags.value("config") == "b");
  CHECK(flags.value("root-dir") == "/data");
  CHECK(flags.value("fail-swap-on") == "true");
}

TEST_CASE("defaults, the file, drop-ins and flags each override the one before") {
  struct Row {
    const char *file, *drop_in, *flags, *expected;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"", "", "", "{config: {cpuManagerPolicy: none, maxPods: 110}, valueSources: {maxPods: default}}"},
           {"maxPods: 1", "maxPods: 2", "", "{config: {maxPods: 2}, valueSources: {maxPods: drop-in}}"},
           {"maxPods: 1", "maxPods: 2", "--max-pods 3", "{config: {maxPods: 3}, valueSources: {maxPods: flag}}"},
           {"kubeReserved: {cpu: 1, memory: 1G, pid: 9}", "kubeReserved: {cpu: 2, pid: null}", "",
            "config: {kubeReserved: {cpu: 2, memory: 1G, pid: null}}"},
           {"kubeReserved: {cpu: 1, memory: 1G}", "", "--kube-reserved=cpu=2",
            "config: {kubeReserved: {cpu: 2, memory: null}}"},
           {"featureGates: {A: true}", "", "--feature-gates=B=false", "config: {featureGates: {A: true, B: false}}"},
           {"", "evictionHard: {memory.available: 1G}", "",
            "config: {evictionHard: {memory.available: 1G, nodefs.available: 10%}}"},
           {"", "", "--eviction-hard='memory.available<1G'",
            "config: {evictionHard: {memory.available: 1G, nodefs.available: null}}"},
           {"enforceNodeAllocatable: []", "", "--root-dir=/data",
            "{config: {enforceNodeAllocatable: []}, rootDir: /data}"},
       }) {
    INFO(std::string(row.expected));
    CHECK(mismatch(must(layered(row.file, row.drop_in, row.flags)), row.expected) == "");
  }
  CHECK(mismatch(must(layered("", "", "", 29)), "config: {evictionHard: {imagefs.inodesFree: null}}") == "");
  CHECK(mismatch(must(layered("", "", "", 30)), "config: {evictionHard: {imagefs.inodesFree: 5%}}") == "");
}

TEST_CASE("the default thresholds come with the main file") {
  const auto thresholds = [](const std::string& flags) {
    return must(effective_config({.arguments = must(split_command_line(flags))}, 34)).config().eviction_hard().size();
  };
  CHECK(thresholds("kubelet --max-pods=3") == 0);
  CHECK(thresholds("kubelet --config-dir=/etc/kubelet.conf.d") == 0);
  CHECK(thresholds("kubelet --config=/not/at/hand.yaml") == 5);
}

TEST_CASE("a configuration may come wrapped") {
  for (const char* text :
       {R"({"kubeletconfig": {"maxPods": 7}})", "{kind: KubeletConfig, spec: {kubeletConfig: {maxPods: 7}}}"}) {
    CHECK(must(effective_config({ConfigFile{"main", text}}, 34)).config().max_pods() == 7);
  }
  CHECK_FALSE(effective_config({ConfigFile{"main", "kind: Pod"}}, 34));
}

TEST_CASE("what the kubelet would refuse is refused, by source and field") {
  CHECK(error_of(layered("cpuManagerPolicy: Static", "", "")).starts_with("main: cpuManagerPolicy"));
  CHECK(error_of(layered("", "reservedSystemCPUs: 3-1", "")).starts_with("drop-in: reservedSystemCPUs"));
  CHECK(contains(error_of(layered("evictionHard: {disk.available: 1%}", "", "")), "not an eviction signal"));
  CHECK(contains(error_of(layered("evictionHard: {nodefs.available: 101%}", "", "")), "101%"));
  CHECK(error_of(layered("", "", "--kube-reserved=cpu")).starts_with("the command line: --kube-reserved"));
}

TEST_CASE("the checkpoint is read in each format, and its checksum is the kubelet's") {
  const std::string entries =
      R"("defaultCpuSet": "1-3", "entries": {"pod": {"container2": "1-3", "container1": "4-6"}})";
  for (const auto& [fields, expected] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"("defaultCpuSet": "4-6", "checksum": 354655845)",
            "{checksumMatches: true, defaultCpus: 4-6, entries: []}"},
           {entries + R"(, "checksum": 3610638499)",
            "{checksumMatches: true, entries: [{podUid: pod, container: container1, cpus: 4-6}, {}]}"},
           {entries + R"(, "checksum": 3610638498)", "checksumMatches: false"},
           {entries + R"(, "checksum": 0)", "checksumMatches: null"},
           {R"("entries": {"id": "2"}, "checksum": 1)", "{checksumMatches: null, entries: [{cpus: 2}]}"},
           {R"("podEntries": {"pod": {"cpuSet": "2"}}, "checksum": 1)",
            "{checksumMatches: null, entries: [{cpus: 2}]}"},
           {R"("defaultCpuSet": "0", "data": "{\"defaultCpuSet\": \"5\"}")", "defaultCpus: 5"},
           {R"("defaultCpuSet": "x")", "damage: ...not a CPU list..."},
           {R"("defaultCpuSet": )", "damage: ...not JSON..."},
       }) {
    INFO(fields);
    CHECK(mismatch(parse_cpu_checkpoint(R"({"policyName": "none", )" + fields + "}"), expected) == "");
  }
}

TEST_CASE("a CPU checkpoint of version 3 is told by its checksum") {
  CHECK(mismatch(parse_cpu_checkpoint(R"({"policyName": "static", "defaultCpuSet": "0-7", "checksum": 4072108790})"),
                 "{checksumMatches: true, version3: true}") == "");
}

TEST_CASE("the Memory Manager's checkpoint is verified") {
  CHECK(parse_memory_checkpoint(R"({"policyName": "None", "machineState": {}, "checksum": 4236770233})")
            .checksum_matches());
  CHECK(mismatch(parse_memory_checkpoint(R"({"policyName": "Static", "machineState": {}, "checksum": 4236770233})"),
                 "checksumMatches: false") == "");
}

TEST_CASE("nothing of a device's allocation response is kept") {
  const auto checkpoint =
      must(parse_device_checkpoint(R"({"Data": {"PodDeviceEntries": [{"PodUID": "u", "ResourceName": "a.io/nic",
    "DeviceIDs": {"-1": ["x"], "1": ["y"]}, "AllocResp": "c2VjcmV0"}]}})"));
  CHECK(mismatch(checkpoint, "held: [{ids: [x], numaNodes: []}, {podUid: u, ids: [y], numaNodes: [1]}]") == "");
  CHECK_FALSE(contains(checkpoint.DebugString(), "c2VjcmV0"));
}

}  // namespace
}  // namespace headroom
