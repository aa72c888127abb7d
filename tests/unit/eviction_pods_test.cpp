#include "base/text.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

std::string pod_list(std::string_view names) {
  std::vector<std::string> pods;
  for (const std::string_view name : split_whitespace(names)) pods.push_back("default/" + std::string(name));
  return "[" + join(pods) + "]";
}

std::string evicted_in_order(std::string_view names) { return "storage: {evictionOrder: " + pod_list(names) + "}"; }

TEST_CASE("disk eviction ranks by excess over the request, then priority, then how far") {
  check_reports({"disk: {availableBytes: 20Gi}"},
                {
                    {"all three keys", R"(
pods:
  - {name: h, priority: -1, containers: [{layer: 500Mi}]}
  - {name: g, priority: -1, containers: [{layer: 50Mi}]}
  - {name: f, priority: 1, containers: [{layer: 600Mi, requests: {ephemeral-storage: 100Mi}}]}
  - {name: e, priority: 1, containers: [{layer: 150Mi, requests: {ephemeral-storage: 100Mi}}]}
  - {name: d, priority: -1, containers: [{layer: 800Mi, requests: {ephemeral-storage: 1Gi}}]}
  - {name: c, priority: -1, containers: [{layer: 200Mi, requests: {ephemeral-storage: 1Gi}}]}
  - {name: b, priority: 1, containers: [{layer: 800Mi, requests: {ephemeral-storage: 1Gi}}]}
  - {name: a, priority: 1, containers: [{layer: 200Mi, requests: {ephemeral-storage: 1Gi}}]})",
                     evicted_in_order("h g f e d c b a")},
                    {"QoS is no shelter, no statistics go first, and static pods stay", R"(
pods:
  - {name: guaranteed, containers: [{guaranteed: 1, layer: 2Gi}]}
  - {name: besteffort, containers: [{layer: 1Gi}]}
  - {name: pending, priority: 1000}
  - {name: critical, priority: 2000000000, containers: [{layer: 9Gi}]}
  - {name: static, annotations: {kubernetes.io/config.source: file}, containers: [{layer: 9Gi}]})",
                     evicted_in_order("pending guaranteed besteffort")},
                    {"a request in bytes shelters inodes", R"(
disk: {inodes: 1000000, inodesFree: 10}
pods:
  - {name: many, containers: [{requests: {ephemeral-storage: 1Gi}}], usage: {items: [{kind: LAYER, inodes: 900000}]}}
  - {name: ten, usage: {items: [{kind: LAYER, inodes: 10}]}})",
                     evicted_in_order("ten many")},
                    {"deleted files are not held against a pod", R"(
pods:
  - {name: hider, containers: [{layer: 1Mi}], usage: {items: [{kind: DELETED, device: sda, bytes: 9Gi}]}}
  - {name: honest, containers: [{layer: 2Mi}]})",
                     "storage: {evictionOrder: [default/honest, default/hider],"
                     " pods: [{pod: default/hider, countedBytes: 1Mi, actualBytes: 9217Mi}, {actualBytes: 2Mi}]}"},
                });
}

TEST_CASE("the request that eviction counts changes in 1.34") {
  const std::string sidecar = R"(
disk: {}
pods:
  - {name: rival, priority: 1, containers: [{layer: 1Mi}]}
  - name: meshed
    initContainers: [{restartPolicy: Always, requests: {ephemeral-storage: 2Gi}}]
    containers: [{requests: {ephemeral-storage: 1Gi}, layer: 2.5Gi}])";
  const auto expected = [](const std::string& request, std::string_view order) {
    return "storage: {pods: [{requestBytes: " + request + "}, {}], evictionOrder: " + pod_list(order) + "}";
  };
  check_reports({}, {
                        {"a sidecar is a plain init container", "minor: 33" + sidecar, expected("2Gi", "meshed rival")},
                        {"a sidecar adds", "minor: 34" + sidecar, expected("3Gi", "rival meshed")},
                        {"pod-level CPU wipes it out", sidecar + "\n    resources: {requests: {cpu: 1}}",
                         expected("0", "meshed rival")},
                    });
}

TEST_CASE("the layout decides which usage a signal ranks by") {
  const char* pods = R"(
pods:
  - {name: layers, containers: [{layer: 5Gi, logs: 1Mi, requests: {ephemeral-storage: 2}}]}
  - {name: logs, containers: [{layer: 1Mi, logs: 1Gi, requests: {ephemeral-storage: 1}}]})";
  check_reports(
      {pods},
      {
          {"single", "disk: {}", evicted_in_order("layers logs")},
          {"split disk, nodefs", "disk: {layout: split-disk, availableBytes: 1Gi}", evicted_in_order("logs layers")},
          {"split disk, imagefs", "disk: {layout: split-disk, second: {availableBytes: 1Gi}}",
           evicted_in_order("layers logs")},
          {"split image, nodefs", "disk: {layout: split-image, availableBytes: 1Gi}", evicted_in_order("layers logs")},
          {"split image, imagefs: the smallest request", "disk: {layout: split-image, second: {availableBytes: 1Gi}}",
           evicted_in_order("logs layers")},
      });
}

TEST_CASE("memory ranks by excess first, and PIDs by priority first") {
  const char* pods = R"(
config: {evictionHard: {memory.available: 1Gi, pid.available: 100}}
pods:
  - {name: low, containers: [{requests: {memory: 2Gi}}], usage: {workingSetBytes: 1Gi, tasks: 1}}
  - {name: over, priority: 5, usage: {workingSetBytes: 1Mi, tasks: 2}}
  - {name: forks, priority: 5, containers: [{requests: {memory: 2Gi}}], usage: {workingSetBytes: 1Gi, tasks: 900}})";
  check_reports({pods}, {
                            {"memory", "snapshot: {gauges: [{signal: memory.available}]}",
                             "signals: [{evictionOrder: " + pod_list("over low forks") + "}]"},
                            {"PIDs", "snapshot: {gauges: [{signal: pid.available}]}",
                             "signals: [{evictionOrder: " + pod_list("low forks over") + "}]"},
                        });
}

TEST_CASE("storage limits are checked as the kubelet checks them") {
  const std::string large_layer = R"(
pods:
  - containers:
      - {name: a, limits: {ephemeral-storage: 1Gi}, layer: 1.5Gi, logs: 10Mi}
      - {name: b, limits: {ephemeral-storage: 1Gi}})";
  check_reports(
      {"disk: {}"},
      {
          {"one container's limit binds the whole pod",
           "pods: [{containers: [{limits: {ephemeral-storage: 1Gi}, layer: 100Mi}, {name: b, layer: 1000Mi}]}]",
           "{findings: [{message: '...The pod uses...'}], storage: {limits: [{limitBytes: 1Gi, usedBytes: "
           "1100Mi}, {}]}}"},
          {"a container's own", large_layer,
           "findings: [{id: StorageLimitForecast, message: '...Container a uses...'}]"},
          {"which ignores its layer on a split disk", "disk: {layout: split-disk}" + large_layer,
           "storage: {limits: [{limitBytes: 2Gi, enforced: true, forecast: {alert: false}}, {name: a, enforced: "
           "false}, {}]}"},
          {"an emptyDir in memory",
           "pods: [{volumes: [{name: v, emptyDir: {sizeLimit: 1Mi}}], usage: {items: [{kind: MEMORY_VOLUME, name: v, "
           "bytes: 2Mi}]}}]",
           "{findings: [{fix: ...sizeLimit...}], storage: {pods: [{countedBytes: 0}]}}"},
          {"exactly full", "pods: [{containers: [{limits: {ephemeral-storage: 1Gi}, layer: 1Gi}]}]", "findings: []"},
          {"a critical pod",
           "pods: [{priority: 2000000000, containers: [{limits: {ephemeral-storage: 1Gi}, layer: 2Gi}]}]",
           "storage: {limits: [{enforced: false}, {enforced: false}]}"},
          {"a few deleted bytes", "pods: [{usage: {items: [{kind: DELETED, device: sda, bytes: 10Mi}]}}]",
           "findings: []"},
      });
}

}  // namespace
}  // namespace headroom
