#include "analysis/admission/allocation.h"

#include "analysis/admission/cpu_manager.h"
#include "analysis/admission/cpu_pick.h"
#include "analysis/admission/device_manager.h"
#include "analysis/admission/memory_manager.h"

namespace headroom {
namespace {

// Past this many ways in which the kubelet's picks of devices can fall, no verdict is given.
constexpr std::size_t kMostBranches = 64;

int device_count(Quantity limit) { return static_cast<int>(std::min<std::int64_t>(limit.value(), 1 << 30)); }

// One way in which an admission can go. Only the managers that the pod concerns take part.
struct AllocationBranch {
  std::optional<CpuManager> cpus;
  std::optional<MemoryManager> memory;
  std::optional<DeviceManager> devices;
  std::optional<Affinity> affinity;
  std::map<std::string, ContainerPlacement> placement;
  std::optional<Reason> refusal;
};

// What a container, or a pod as a whole, asks of the managers.
struct Wants {
  std::string container;
  int cpus = 0;
  ResourceList memory;
  const ResourceList& limits;
};

class Allocator {
 public:
  Allocator(const Machine& machine, const AdmissionPolicy& policy, const PodDemand& demand, Detail detail)
      : machine_(machine), policy_(policy), containers_(demand.pod.containers), detail_(detail), search_(machine) {}

  // A verdict is tried by counts of CPUs first, since choosing them takes most of the time.
  std::vector<AllocationBranch> run(const AllocationBranch& start) {
    rests_on_cpu_ids = detail_ == Detail::kPlacement;
    if (!rests_on_cpu_ids) {
      std::vector<AllocationBranch> branches = attempt(start);
      if (!rests_on_cpu_ids) return branches;
      doubt.reset();
    }
    return attempt(start);
  }

  std::optional<Reason> doubt;
  bool rests_on_cpu_ids = false;

 private:
  std::vector<AllocationBranch> attempt(AllocationBranch start) {
    const bool by_counts = !rests_on_cpu_ids;
    if (policy_.scope == TopologyScope::kPod) align_pod(start);
    std::vector<AllocationBranch> branches;
    branches.push_back(std::move(start));
    for (const Container& container : containers_) {
      for (AllocationBranch& branch : branches) {
        if (branch.refusal || policy_.scope == TopologyScope::kPod) continue;
        align(branch,
              {container.name(), exclusive_cpus_of(container),
               branch.memory ? memory_types_of(container.wanted.requests) : ResourceList(), container.wanted.limits});
      }
      for (const auto& [resource, limit] : container.wanted.limits)
        give_devices(branches, container, resource, device_count(limit));
      for (AllocationBranch& branch : branches) give_cpus_and_memory(branch, container);
      if (by_counts && rests_on_cpu_ids) return {};
    }
    if (search_.exhausted()) doubt = reason::NotModelled{"its hints are too many to weigh on this machine"};
    return branches;
  }

  void align_pod(AllocationBranch& branch) {
    // A type that no app container names is left out of the hints, though it is still allocated.
    ResourceList memory;
    for (const auto& [resource, amount] : memory_types_of(peak_of(containers_, wanted_requests))) {
      const auto names_it = [&](const Container& each) {
        return each.role == PodContainer::Role::kApp && each.wanted.requests.has(resource);
      };
      if (std::ranges::any_of(containers_, names_it)) memory.set(resource, amount);
    }
    align(branch, {"", peak_exclusive_cpus(containers_), memory, peak_of(containers_, wanted_limits)});
  }

  void align(AllocationBranch& branch, const Wants& wants) {
    branch.affinity = Affinity();
    if (policy_.topology == TopologyPolicy::kNone) return;
    std::vector<Hints> lists;
    if (branch.cpus && wants.cpus > 0) lists.push_back(branch.cpus->hints(wants.cpus));
    if (branch.memory) lists.push_back(branch.memory->hints(wants.memory, search_));
    if (branch.memory && lists.back().empty()) lists.pop_back();
    for (const auto& [resource, limit] : wants.limits) {
      auto hints = branch.devices ? branch.devices->hints(resource, device_count(limit), search_) : std::nullopt;
      if (!hints) continue;
      if (hints->preferred_width > 1 && !hints->empty() && branch.devices->hides_devices(resource)) {
        doubt =
            reason::NotModelled{fmt::format("unhealthy devices of {} decide which NUMA nodes are preferred", resource)};
      }
      lists.push_back(*std::move(hints));
    }
    branch.affinity = merge_hints(lists, machine_, policy_, search_);
    if (!branch.affinity) branch.refusal = misalignment(branch, wants.container, lists);
  }

  reason::Misaligned misalignment(const AllocationBranch& branch, const std::string& container,
                                  const std::vector<Hints>& lists) const {
    reason::Misaligned why{container};
    if (branch.memory) why.grouped = branch.memory->grouped();
    for (const Hints& hints : lists) {
      why.tied |= hints.families[0].required;
      for (const Need& need : hints.families[0].needs) {
        if (need.resource.empty()) {
          for (const Need::Supply& supply : need.supplies) why.tied |= supply.nodes;
        } else if (need.amount > 0) {
          auto& want = why.wants.emplace_back(
              reason::Misaligned::Want{std::string(need.resource), need.amount, {}, hints.preferred_width});
          for (std::size_t node = 0; node < machine_.nodes.size(); ++node)
            want.free.push_back(need.within(node_bit(node)));
        }
      }
    }
    return why;
  }

  template <class Predicate>
  bool any_after(const Container& container, Predicate predicate) const {
    return std::any_of(&container + 1, containers_.data() + containers_.size(), predicate);
  }

  // A pick never changes its own container's verdict, only the hints of a later one that asks for the same.
  void give_devices(std::vector<AllocationBranch>& branches, const Container& container, const std::string& resource,
                    int count) {
    if (!branches.front().devices || !branches.front().devices->manages(resource)) return;
    const bool matters = policy_.scope == TopologyScope::kContainer && policy_.topology != TopologyPolicy::kNone &&
                         any_after(container, [&](const Container& each) { return each.wanted.limits.has(resource); });
    std::vector<AllocationBranch> next;
    for (AllocationBranch& branch : branches) {
      if (!branch.refusal) branch.refusal = branch.devices->refusal(container, resource, count);
      if (branch.refusal) {
        next.push_back(std::move(branch));
        continue;
      }
      for (DeviceManager& state :
           branch.devices->allocate(container, resource, count, *branch.affinity, matters ? kMostBranches + 1 : 1)) {
        next.emplace_back(branch).devices = std::move(state);
      }
    }
    if (next.size() > kMostBranches) {
      doubt = reason::DeviceChoice();
      next.erase(next.begin() + 1, next.end());
    }
    branches = std::move(next);
  }

  // A verdict needs a container's CPUs only if a later one must do without them, or if they may be the last shared.
  void give_cpus(AllocationBranch& branch, const Container& container, int cpus) {
    if (detail_ == Detail::kVerdict) {
      const bool may_be_last = policy_.reserved_outside_pool && branch.cpus->free().size() <= cpus;
      if (!may_be_last && !any_after(container, exclusive_cpus_of)) return;
    }
    if (!rests_on_cpu_ids) {
      rests_on_cpu_ids = !branch.cpus->allocate_any(container, cpus, *branch.affinity);
      return;
    }
    branch.placement[container.name()].cpus = branch.cpus->allocate(container, cpus, *branch.affinity);
  }

  void give_cpus_and_memory(AllocationBranch& branch, const Container& container) {
    const int cpus = branch.cpus ? exclusive_cpus_of(container) : 0;
    if (!branch.refusal && cpus > 0) branch.refusal = branch.cpus->refusal(container, cpus);
    if (branch.refusal) return;
    if (cpus > 0) give_cpus(branch, container, cpus);
    if (!branch.memory) return;
    auto given = branch.memory->allocate(container, *branch.affinity, search_);
    if (auto* refusal = std::get_if<Reason>(&given)) {
      branch.refusal = std::move(*refusal);
    } else if (container.role != PodContainer::Role::kInit && detail_ == Detail::kPlacement) {
      branch.placement[container.name()].memory = std::get<NumaMask>(given);
    }
  }

  const Machine& machine_;
  const AdmissionPolicy& policy_;
  const std::vector<Container>& containers_;
  Detail detail_;
  MaskSearch search_;
};

// Extended resources that are known to be no devices, or devices without a NUMA node.
bool may_have_a_place(std::string_view resource) {
  return is_extended(resource) && !resource.starts_with("devices.kubevirt.io/") &&
         !resource.ends_with(".workload.openshift.io/cores") && !resource.starts_with("workload.openshift.io/") &&
         !resource.starts_with("headroom.internal/");
}

// Claims only what every branch has in common.
void conclude(std::vector<AllocationBranch> branches, Admission& admission) {
  AllocationBranch& first = branches.front();
  for (const AllocationBranch& other : branches) {
    if (other.refusal.has_value() != first.refusal.has_value()) {
      admission.doubts.emplace_back(reason::DeviceChoice());
      return;
    }
    for (const auto& [name, place] : other.placement) {
      ContainerPlacement& claimed = first.placement[name];
      if (claimed.cpus != place.cpus) claimed.cpus = {};
      if (claimed.memory != place.memory) claimed.memory = 0;
    }
  }
  if (first.refusal) return admission.refusals.push_back(*std::move(first.refusal));
  admission.placement = std::move(first.placement);
  if (first.cpus) admission.free_cpus = first.cpus->free();
  if (first.memory) admission.memory = first.memory->left();
  if (first.devices) admission.devices = first.devices->left();
}

void doubt_options(const AdmissionPolicy& policy, const Machine& machine, Admission& admission) {
  const auto doubt = [&](const std::string& what) { admission.doubts.emplace_back(reason::NotModelled{what}); };
  for (const std::string& option : policy.unknown_options) doubt("the option " + option + " is set");
  if (policy.prefer_closest_numa && machine.distances.empty() && machine.nodes.size() > 2 &&
      policy.topology != TopologyPolicy::kSingleNumaNode) {
    doubt("prefer-closest-numa-nodes is set, and the topology has no distances");
  }
}

}  // namespace

void allocate_resources(const NodeCapacity& node, const PodDemand& demand, Detail detail, Admission& admission) {
  const bool pinned = demand.is_pinned(node.minor);
  const bool has_devices = std::ranges::any_of(demand.requests, [&](const auto& entry) {
    const bool ignored = node.node.get() != nullptr && !node.node.value().allocatable.has(entry.first);
    return is_extended(entry.first) && (node.devices.get() != nullptr || (may_have_a_place(entry.first) && !ignored));
  });
  const bool exclusive = pinned && std::ranges::any_of(demand.pod.containers, exclusive_cpus_of);
  if (const Gap* gap = node.policy.gap()) {
    if (pinned || has_devices) admission.note(*gap);
    return;
  }
  const AdmissionPolicy& policy = node.policy.value();
  if (policy.pod_level_managers && has_pod_level_resources(demand.pod)) {
    admission.doubts.emplace_back(reason::NotModelled{"the feature gate PodLevelResourceManagers is on"});
    return;
  }
  const bool takes_cpus = exclusive && policy.cpu == CpuPolicy::kStatic;
  const bool takes_memory = pinned && policy.memory == MemoryPolicy::kStatic;
  if (!takes_cpus && !takes_memory && !has_devices) return;
  if (const Gap* gap = node.cpus.gap())
    return admission.note(*gap, takes_memory || (has_devices && policy.topology_rejects()));
  const Machine& machine = *node.cpus.value().machine;

  AllocationBranch start;
  bool exact = !policy.across_numa || machine.numa_nodes.size() <= kMostNumaNodesToSpread;
  if (takes_cpus) start.cpus.emplace(node.cpus.value(), policy, node.aligns_odd_requests());
  if (takes_memory && node.memory.gap() != nullptr) return admission.note(*node.memory.gap(), true);
  if (takes_memory) start.memory.emplace(node.memory.value(), machine, node.minor);
  if (const DevicePool* devices = node.devices.get(); devices != nullptr && has_devices) {
    start.devices.emplace(*devices, machine, node.minor);
  } else if (has_devices && machine.nodes.size() > 1 && policy.topology != TopologyPolicy::kNone) {
    admission.note(*node.devices.gap(), policy.topology_rejects() || takes_memory);
    exact = false;
  } else if (has_devices && node.devices.failed()) {
    admission.note(*node.devices.gap(), true);
  }
  if (takes_cpus || policy.topology != TopologyPolicy::kNone) doubt_options(policy, machine, admission);
  if (!exact && policy.topology_rejects() && std::ranges::count_if(demand.pod.containers, exclusive_cpus_of) > 1) {
    admission.doubts.emplace_back(reason::NotModelled{"which CPUs its first container gets is not certain"});
  }
  if (!admission.doubts.empty()) return;

  Allocator allocator(machine, policy, demand, detail);
  std::vector<AllocationBranch> branches = allocator.run(start);
  admission.rests_on_cpu_ids = allocator.rests_on_cpu_ids;
  if (allocator.doubt) return admission.doubts.push_back(*std::move(allocator.doubt));
  conclude(std::move(branches), admission);
  if (!exact) admission.placement.clear();
}

}  // namespace headroom
