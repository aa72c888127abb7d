#include "analysis/overhead.h"

#include <algorithm>
#include <cmath>
#include "model/requests.h"

#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr std::int64_t kKataDefaultMemoryBytes = 2048 * kMiB;

// Everything of the pod's on the host that is not one of its containers.
struct HostSide {
  void add(const v1::Cgroups::Child& cgroup) {
    if (cgroup.use().has_working_set_bytes()) bytes = bytes.value_or(0) + cgroup.use().working_set_bytes();
    if (cgroup.use().has_cpu_seconds()) cpu_seconds = cpu_seconds.value_or(0) + cgroup.use().cpu_seconds();
    shared_bytes += cgroup.use().shared_memory_bytes();
    for (const v1::Cgroups::Process& process : cgroup.processes()) processes.push_back(&process);
  }

  std::optional<std::int64_t> bytes;
  std::int64_t shared_bytes = 0;
  std::optional<double> cpu_seconds;
  std::vector<const v1::Cgroups::Process*> processes;
  bool containers_on_host = false;
};

HostSide host_side_of(const PodState& pod) {
  HostSide host;
  if (pod.cgroup == nullptr) return host;
  const auto& debuggers = pod.object->status().ephemeral_container_statuses();
  for (const v1::Cgroups::Child& child : pod.cgroup->children()) {
    const auto has_id = [&](const v1::ContainerStatus& each) {
      return each.container_id().ends_with("/" + child.id());
    };
    if (std::ranges::any_of(debuggers, has_id)) continue;
    if (std::ranges::find(pod.containers, child.id(), &Container::id) != pod.containers.end()) {
      host.containers_on_host = true;
    } else {
      host.add(child);
    }
  }
  host.add(pod.cgroup->outside());
  return host;
}

bool runs_a_guest(const PodState& pod, const HostSide& host) {
  const auto is_kata = [](const v1::Cgroups::Child& child) { return child.id().starts_with("kata_"); };
  if (contains(pod.spec().runtime_class_name(), "kata")) return true;
  return pod.cgroup != nullptr &&
         (pod.cgroup->has_outside() || std::ranges::any_of(pod.cgroup->children(), is_kata) ||
          std::ranges::any_of(host.processes, [](const auto* each) { return each->guest_cpu_seconds() > 0; }));
}

// Kata's Go runtime adds the containers' limits to its default of 1 vCPU and 2 GiB. Its runtime-rs adds 0.2 vCPU and
// 32 MiB to the limits, and uses those defaults only for a pod that has none.
OverheadAccount::Guest guest_of(const Pod& pod) {
  const std::string& name = pod.spec().runtime_class_name();
  const bool by_limits = contains(name, "runtime-rs") || contains(name, "dragonball");
  const ResourceList limits = peak_of(pod.containers, wanted_limits);
  Quantity cpus = Quantity::from_millis(by_limits && limits[kCpu].positive() ? 200 : 1000);
  Quantity memory = Quantity::from_value(by_limits && limits[kMemory].positive() ? 32 * kMiB : kKataDefaultMemoryBytes);
  for (const Container& container : pod.containers) {
    if (container.role == PodContainer::Role::kInit) continue;
    for (const auto& [resource, limit] : container.wanted.limits) {
      if (resource == kCpu) cpus += limit;
      if (resource == kMemory || is_hugepages(resource)) memory += limit;
    }
  }
  return {static_cast<int>(std::min<std::int64_t>(cpus.value(), CpuSet::kMaxCpus)), memory.value()};
}

void measure_memory(const HostSide& host, bool guest, std::int64_t shim_bytes, OverheadAccount& overhead) {
  if (!host.bytes) return;
  if (!guest) {
    overhead.memory = *host.bytes + shim_bytes;
  } else if (host.shared_bytes >= 16 * kMiB) {  // less than any guest's kernel: then the guest's memory is elsewhere
    overhead.memory = std::max<std::int64_t>(*host.bytes - host.shared_bytes, 0) + shim_bytes;
    overhead.inseparable_memory = host.shared_bytes;
  } else {
    overhead.inseparable_memory = host.bytes;
  }
}

void measure_cpu(const NodeState& node, HistoryTracker& tracker, const PodState& pod, const HostSide& host, bool guest,
                 OverheadAccount& overhead) {
  if (!host.cpu_seconds || (guest && host.processes.empty())) return;
  double seconds = *host.cpu_seconds + pod.cgroup->shim().cpu_seconds();
  for (const v1::Cgroups::Process* process : host.processes) seconds -= process->guest_cpu_seconds();
  if (const auto rate = tracker.rate({Topic::kOverheadCpu, pod.uid}, node.read_at(Source::kCgroups), seconds)) {
    overhead.cpu_millis = std::llround(std::clamp(*rate, 0.0, double{CpuSet::kMaxCpus}) * 1000);
  }
}

}  // namespace

std::vector<OverheadAccount> account_overhead(const NodeState& node, HistoryTracker& tracker) {
  std::vector<OverheadAccount> accounts;
  for (const PodState& pod : node.pods) {
    if (pod.overhead.empty()) continue;
    OverheadAccount& overhead = accounts.emplace_back(OverheadAccount{&pod});
    const HostSide host = host_side_of(pod);
    const bool guest = runs_a_guest(pod, host);
    if (guest) overhead.guest = guest_of(pod);
    // Until its containers are known by id, their cgroups would pass for overhead.
    if (pod.cgroup == nullptr || (!guest && !host.containers_on_host)) continue;
    measure_memory(host, guest, pod.cgroup->shim().private_bytes(), overhead);
    measure_cpu(node, tracker, pod, host, guest, overhead);
    overhead.processes = host.processes;
    if (pod.cgroup->has_shim()) overhead.processes.push_back(&pod.cgroup->shim());
  }
  return accounts;
}

}  // namespace headroom
