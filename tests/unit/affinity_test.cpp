#include "agent/affinity.h"

#include "tests/support/expect.h"

namespace headroom {
namespace {

TEST_CASE("the agent keeps off isolated and assigned CPUs") {
  const char* node = R"(
machine: {cpus: 8}
config: {cpuManagerPolicy: static, reservedSystemCPUs: 0-1}
pods: [{containers: [{guaranteed: 2, assigned: 2-3}]}]
snapshot: {topology: {isolatedCpus: 6-7}})";
  struct Row {
    std::string name;
    const char* given;
    bool system_service;
    const char* started_on;
    const char* harmless;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"in a pod", "", false, "0-7", "0-1,4-5"},
           {"under systemd", "", true, "0-7", "0-1"},
           {"with no reservation", "snapshot: {kubelet: {config: {reservedSystemCPUs: null}}}", true, "0-7", "0-1,4-5"},
           {"an operator's choice", "", true, "1,4", "1"},
           {"a harmful choice", "", false, "2,7", "0-1,4-5"},
           {"an unknown machine", "snapshot: {topology: null}", true, "0-7", ""},
       }) {
    INFO(row.name);
    const v1::Snapshot snapshot = scene_snapshot({node, row.given});
    CHECK(harmless_cpus(NodeState(snapshot), row.system_service, cpu_list(row.started_on)).str() == row.harmless);
  }
}

}  // namespace
}  // namespace headroom
