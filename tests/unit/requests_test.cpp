#include "model/requests.h"

#include "tests/support/expect.h"

namespace headroom {
namespace {

std::string cpu_request(const std::string& pod, int minor = 34) {
  return pod_requests(scene_pod(pod), minor)[kCpu].str();
}

TEST_CASE("a pod's request is the most that it needs at one time, plus overhead") {
  const std::string app = "containers: [{requests: {cpu: 1}}]\n";
  const auto init = [](int cpus) { return fmt::format("- {{requests: {{cpu: {}}}}}\n", cpus); };
  const auto sidecar = [](int cpus) {
    return fmt::format("- {{requests: {{cpu: {}}}, restartPolicy: Always}}\n", cpus);
  };
  const std::string first_three = app + "initContainers:\n" + init(5) + sidecar(1) + sidecar(2);
  CHECK(cpu_request(first_three + init(5) + sidecar(3)) == "8");
  CHECK(cpu_request(first_three + sidecar(3)) == "7");
  CHECK(
      cpu_request(
          "{initContainers: [{guaranteed: 2}], containers: [{guaranteed: 2}, {guaranteed: 3}], overhead: {cpu: 1}}") ==
      "6");
}

TEST_CASE("missing requests are defaulted as the API server does") {
  CHECK(cpu_request("containers: [{limits: {cpu: 2}}]") == "2");
  CHECK(cpu_request("containers: [{limits: {cpu: 2}, requests: {cpu: 0}}]") == "0");
  CHECK(cpu_request("{resources: {requests: {cpu: 3}}, containers: [{requests: {cpu: 1}}]}") == "3");
  CHECK(cpu_request("{resources: {limits: {cpu: 4}}, containers: [{requests: {cpu: 1}}]}") == "1");
  CHECK(cpu_request("{resources: {limits: {cpu: 4}}, containers: [{}]}") == "4");
}

TEST_CASE("a resize under way is counted by the rules of each release") {
  struct Row {
    int minor, spec, allocated, actual;
    bool infeasible;
    int counted;
  };
  for (const Row& row : std::initializer_list<Row>{
           {34, 6, 4, 2, true, 4},
           {34, 4, 2, 2, false, 4},
           {34, 1, 2, 3, false, 3},
           {32, 1, 4, 2, false, 2},
           {32, 6, 4, 2, true, 2},
           {31, 1, 2, 3, false, 2},
           {31, 6, 4, 5, true, 4},
           {37, 6, 4, 2, true, 4},
       }) {
    const std::string pod =
        fmt::format(R"(
containers: [{{requests: {{cpu: {}}}}}]
status:
  conditions: [{{type: PodResizePending, reason: {}}}]
  containerStatuses: [{{name: app, allocatedResources: {{cpu: {}}}, resources: {{requests: {{cpu: {}}}}}}}])",
                    row.spec, row.infeasible ? "Infeasible" : "Deferred", row.allocated, row.actual);
    CHECK_MESSAGE(cpu_request(pod, row.minor) == std::to_string(row.counted), row.minor, pod);
  }
  const char* swapping = R"(
containers: [{name: a, requests: {cpu: 1}}, {name: b, requests: {cpu: 3}}]
status: {containerStatuses: [{name: a, resources: {requests: {cpu: 3}}}, {name: b, resources: {requests: {cpu: 1}}}]})";
  CHECK(cpu_request(swapping, 36) == "6");
  CHECK(cpu_request(swapping, 37) == "4");
}

TEST_CASE("the QoS class rests on CPU and memory above zero") {
  for (const auto& [pod, qos] : std::initializer_list<std::pair<std::string, Qos>>{
           {"containers: [{}]", Qos::kBestEffort},
           {"{containers: [{requests: {cpu: 0, ephemeral-storage: 1Gi}}], overhead: {cpu: 1}}", Qos::kBestEffort},
           {"containers: [{limits: {cpu: 1}}]", Qos::kBurstable},
           {"containers: [{limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 1000m, memory: 1024Mi}}]", Qos::kGuaranteed},
           {"{containers: [{guaranteed: 1}], initContainers: [{}]}", Qos::kBurstable},
           {"{containers: [{}], resources: {limits: {cpu: 1, memory: 1Gi}}}", Qos::kGuaranteed},
           {"{containers: [{guaranteed: 1}], status: {qosClass: Burstable}}", Qos::kBurstable},
       }) {
    INFO(pod);
    CHECK(qos_of(scene_pod(pod)) == qos);
  }
}

TEST_CASE("overhead is added to limits and eviction requests only where they are not zero") {
  const Pod pod = scene_pod("{containers: [{limits: {cpu: 1}}], overhead: {cpu: 250m, memory: 1Gi}}");
  CHECK(pod_limits(pod)[kCpu].str() == "1250m");
  CHECK(pod_limits(pod)[kMemory].str() == "0");
  CHECK(eviction_request(pod, kCpu, 34).str() == "1250m");
  CHECK(eviction_request(pod, kMemory, 34).str() == "0");
}

}  // namespace
}  // namespace headroom
