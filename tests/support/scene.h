// Nodes and pods for tests, from a few lines of YAML. A fault in the YAML throws.
//
//   machine: {cpus: 12, threads: 2, numa: 2}  n's sibling is n + cores; cores alternate between NUMA nodes; 64Gi,
//                                             of which `hugepages: [2, 0]` are pages of 1Gi, by node
//   minor: 33                                 of Kubernetes; gives the scene a Node
//   config: {...}                             a KubeletConfiguration
//   partitioned: true                         OpenShift's workload partitioning
//   disk: {availableBytes: 30Gi}              nodefs: sda, of 100Gi; `layout` puts images on a second, empty device
//   devices: {a.io/nic: [0, 0, 1]}            each device's NUMA node, or -1; gives the scene a Node
//   pods: [...]                               see below
//   snapshot: {...}                           any fields of a Snapshot, merged in last
//
// A pod is a PodSpec, with `name`, `labels`, `annotations`, `status` and `usage` (a DiskUsage.Pod) beside its fields. A
// container has `requests` and `limits` directly, or `guaranteed: CPUS`; and for what the node shows of it, `assigned`,
// `cpuset`, `threads`, `layer` and `logs`. A checkpoint that agrees with all this is made up. Bytes may be written as
// 2Gi.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"
#include "model/cpu_set.h"
#include "model/pod.h"

namespace headroom {

// Later layers win, except that their pods add up.
using Scene = std::vector<std::string>;

v1::Snapshot scene_snapshot(const Scene& scene);
Pod scene_pod(const std::string& yaml);
inline CpuSet cpu_list(std::string_view text) { return CpuSet::parse(text).value(); }
inline Quantity quantity(std::string_view text) { return Quantity::parse(text).value(); }
// Refuses unknown keys.
void merge_yaml(const std::string& yaml, google::protobuf::Message& message);

template <class Message>
Message from_yaml(const std::string& yaml) {
  Message message;
  merge_yaml(yaml, message);
  return message;
}

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

}  // namespace headroom
