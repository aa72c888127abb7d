#include "analysis/admission/admit.h"

#include "analysis/admission/allocation.h"
#include "base/text.h"
#include "model/names.h"
#include "model/releases.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using WrongTest = reason::WrongNode::Test;

class Attempt {
 public:
  Attempt(const NodeCapacity& node, const PodDemand& demand) : node_(node), demand_(demand), pod_(*demand.pod.object) {}

  Admission run(Detail detail) && {
    check_pressure();
    if (refused()) return std::move(admission_);
    // Whichever test fails for want of a source, its reason could not be trusted.
    for (const Gap* gap : {node_.allocatable.gap(), node_.requested.gap(), node_.pressure.gap()}) note(gap);
    if (!admission_.doubts.empty()) return std::move(admission_);
    allocate_resources(node_, demand_, detail, admission_);
    for (const auto stage :
         {&Attempt::check_system, &Attempt::check_sums, &Attempt::check_node, &Attempt::weigh_risks}) {
      if (!refused()) (this->*stage)();
    }
    return std::move(admission_);
  }

 private:
  bool refused() const { return !admission_.refusals.empty(); }
  void refuse(WrongTest test, std::string subject = "") {
    admission_.refusals.emplace_back(reason::WrongNode{test, std::move(subject)});
  }
  void doubt(std::string what) { admission_.doubts.emplace_back(reason::NotModelled{std::move(what)}); }
  void note(const Gap* gap) {
    if (gap != nullptr) admission_.note(*gap);
  }

  // A threshold that is met is a condition within ten seconds.
  void check_pressure() {
    std::set<Pressure> conditions = node_.pressure.get() != nullptr ? node_.pressure.value().met : std::set<Pressure>();
    if (const Node* object = node_.node.get()) conditions.insert(object->pressures.begin(), object->pressures.end());
    if (conditions.empty() || is_critical(pod_)) return;
    if (conditions == std::set{Pressure::kMemoryUse} &&
        (demand_.qos(node_.minor) != Qos::kBestEffort || tolerates_memory_pressure(pod_)))
      return;
    admission_.refusals.emplace_back(reason::UnderPressure{conditions});
  }

  void check_system() {
    constexpr std::string_view kOsLabel = "kubernetes.io/os";
    const std::string_view labelled = lookup(pod_.metadata().labels(), kOsLabel);
    const std::string& named = pod_.spec().os().name();
    if (labelled.empty() && named.empty()) return;
    std::string_view own = node_.node.get() != nullptr ? lookup(node_.node.value().labels(), kOsLabel) : "";
    if (own.empty()) own = "linux";
    if (!labelled.empty() && labelled != own) return refuse(WrongTest::kOsLabel, std::string(labelled));
    if (!named.empty() && named != own) refuse(WrongTest::kOs, named);
  }

  // Up to 1.30 the kubelet passes over a resource that the Node lacks only in app containers.
  bool ignores_missing(const std::string& resource) const {
    return node_.minor >= since::kInitContainersIgnoreMissingResources ||
           std::ranges::none_of(demand_.pod.containers, [&](const Container& each) {
             return each.role != PodContainer::Role::kApp && each.wanted.requests[resource].positive();
           });
  }

  void check_sum(const ResourceList& allocatable, const std::string& resource, Quantity amount) {
    if (!amount.positive()) return;
    if (demand_.may_claim(resource) && !allocatable[resource].positive())
      return doubt(fmt::format("a DeviceClass may serve {} by a resource claim", resource));
    if (is_extended(resource) && node_.node.get() != nullptr && !allocatable[resource].positive()) {
      admission_.risks.emplace_back(reason::NotAdvertised{resource});
      if (!allocatable.has(resource) && ignores_missing(resource)) return;
    } else if (!allocatable.has(resource) && !(is_hugepages(resource) && allocatable.has(kMemory))) {
      return;  // where memory is known, so are the huge pages: a size that is not listed is not there
    }
    const Quantity spare = allocatable[resource] - node_.admitted(resource);
    if (amount <= spare) return;
    if (is_critical(pod_))
      return doubt(
          fmt::format("the node has too little {} left, and its kubelet evicts others for a critical pod", resource));
    admission_.refusals.emplace_back(reason::OutOf{resource, amount, std::max(spare, Quantity())});
  }

  void check_sums() {
    const ResourceList* allocatable = node_.allocatable.get();
    if (allocatable == nullptr) return;
    constexpr std::array kFirst{kPods, kCpu, kMemory, kEphemeralStorage};
    for (const std::string_view resource : kFirst)
      check_sum(*allocatable, std::string(resource), demand_.requests[resource]);
    for (const auto& [resource, amount] : demand_.requests) {
      if (std::ranges::find(kFirst, resource) == kFirst.end()) check_sum(*allocatable, resource, amount);
    }
  }

  void check_node() {
    const v1::Node& object = node_.node.get() != nullptr ? *node_.node.value().object : v1::Node::default_instance();
    if (node_.node.get() != nullptr && !matches_node(pod_, object)) return refuse(WrongTest::kAffinity);
    for (const HostPort& port : demand_.ports) {
      if (port.is_among(node_.ports)) return refuse(WrongTest::kPorts, fmt::format("{}/{}", port.port, port.protocol));
    }
    for (const v1::Taint& taint : object.spec().taints()) {
      if (taint.effect() == "NoExecute" && !is_static(pod_) && !tolerates(pod_, taint))
        return refuse(WrongTest::kTaint, taint.key());
    }
    if (!pod_.spec().resource_claims().empty()) doubt("it has resource claims for dynamic resources");
    if (const std::string_view fields = lookup(pod_.metadata().annotations(), kNotModelledAnnotation); !fields.empty())
      doubt(fmt::format("its VM sets {}", fields));
    if (!has_pod_level_resources(demand_.pod)) return;
    if (node_.minor < since::kPodLevelResources)
      return doubt("it has pod-level resources, which this release may ignore");
    if (node_.policy.get() != nullptr && node_.policy.value().pod_level_resources_off)
      refuse(WrongTest::kPodLevelResources);
  }

  void weigh_writes() {
    const DiskNeed& need = demand_.disk;
    if (need.bytes() == 0) return;
    if (const ResourceList limits = need.writes ? pod_limits(demand_.pod) : ResourceList();
        limits.has(kEphemeralStorage) && need.writes > limits[kEphemeralStorage].value()) {
      admission_.risks.emplace_back(reason::WritesExceedLimit{*need.writes, limits[kEphemeralStorage]});
    }
    const Known<DiskRoom>& disk = node_.disks.of(need);
    if (disk.get() == nullptr && need.writes) {
      // Someone who asks about writes gets no all-clear without the disk.
      admission_.doubts.emplace_back(*disk.gap());
    } else if (disk.get() == nullptr) {
      note(disk.gap());
    } else if (const auto too_small = weigh_disk(disk.value(), need)) {
      admission_.risks.insert(admission_.risks.begin(), *too_small);
    } else {
      note(disk.value().promised.gap());
    }
  }

  void weigh_memory() {
    const Quantity request = demand_.requests[kMemory];
    if (!node_.corrected_memory || node_.requested.get() == nullptr || !request.positive()) return;
    const Quantity spare = Quantity::from_value(*node_.corrected_memory) - node_.admitted(kMemory);
    if (request > spare) admission_.risks.emplace_back(reason::MemoryOverstated{std::max(spare, Quantity()).value()});
  }

  void weigh_sandbox() {
    const Quantity limit = pod_memory_limit(demand_.pod);
    if (contains(pod_.spec().runtime_class_name(), "kata") && limit.positive() && limit.value() < kLargestSandboxBytes)
      admission_.risks.emplace_back(reason::SandboxTooLarge{limit});
  }

  void weigh_reserved_cpus() {
    CpuSet taken;
    for (const auto& [container, place] : admission_.placement) taken |= place.cpus;
    if (!taken.empty() && taken.meets(node_.cpus.value().reserved))
      admission_.risks.emplace_back(reason::TakesReservedCpus{taken & node_.cpus.value().reserved});
  }

  void weigh_risks() {
    weigh_sandbox();
    weigh_reserved_cpus();
    weigh_writes();
    weigh_memory();
    if (const PressureState* pressure = node_.pressure.get()) {
      for (const Signal signal : pressure->forecast) admission_.risks.emplace_back(reason::PressureAhead{signal});
    }
    if (admission_.free_cpus && admission_.free_cpus->empty() && node_.policy.value().reserved_outside_pool) {
      admission_.risks.emplace(admission_.risks.begin(), reason::LastSharedCpu());
    }
  }

  const NodeCapacity& node_;
  const PodDemand& demand_;
  const v1::Pod& pod_;
  Admission admission_;
};

void take_pools(NodeCapacity& node, const Admission& admission) {
  if (admission.free_cpus) node.cpus.value().free = *admission.free_cpus;
  if (admission.memory) node.memory = *admission.memory;
  if (admission.devices) node.devices = *admission.devices;
}

}  // namespace

Admission admit(const NodeCapacity& node, const PodDemand& demand, Detail detail) {
  return Attempt(node, demand).run(detail);
}

void charge(NodeCapacity& node, const PodDemand& demand, const Admission& admission) {
  if (ResourceList* requested = node.requested.get()) requested->add(demand.requests);
  node.ports.insert(node.ports.end(), demand.ports.begin(), demand.ports.end());
  take_pools(node, admission);
  node.disks.charge(demand.disk, demand.disk.bytes());
}

bool charge_pools(NodeCapacity& node, const PodDemand& demand) {
  Admission admission;
  allocate_resources(node, demand, Detail::kPlacement, admission);
  if (admission.admitted()) take_pools(node, admission);
  return admission.admitted();
}

std::optional<reason::DiskTooSmall> weigh_disk(const DiskRoom& disk, const DiskNeed& need) {
  if (need.bytes() <= disk.room()) return std::nullopt;
  const std::int64_t promised = disk.promised.get() != nullptr ? disk.promised.value() : 0;
  return reason::DiskTooSmall{disk.name, need.bytes(), disk.writable, promised + disk.requested - disk.written};
}

// A node needs its critical pods, and its kubelet never evicts them.
bool extender_refuses(const Reason& risk, bool critical) {
  return std::holds_alternative<reason::LastSharedCpu>(risk) ||
         (std::holds_alternative<reason::DiskTooSmall>(risk) && !critical);
}

}  // namespace headroom
