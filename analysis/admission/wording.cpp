#include "analysis/admission/wording.h"

#include "analysis/admission/resize.h"
#include "base/text.h"
#include "base/units.h"
#include "model/round_amounts.h"
#include "model/selectors.h"

namespace headroom {
namespace {

bool is_memory_type(std::string_view resource) { return resource == kMemory || is_hugepages(resource); }

std::string bare_amount(std::string_view resource, std::int64_t amount) {
  return is_memory_type(resource) ? format_bytes(amount) : std::to_string(amount);
}

std::string amount_of(const std::string& resource, std::int64_t amount) {
  return resource == kCpu
             ? count_of(amount, "CPU")
             : fmt::format("{} {}{}", bare_amount(resource, amount), is_memory_type(resource) ? "of " : "", resource);
}

// "NUMA 0 has the CPUs but no free example.com/nic"
std::string numa_offer(const reason::Misaligned& why, const Machine& machine, std::size_t node) {
  std::vector<std::string> enough;
  std::vector<std::string> lacking;
  for (const auto& [resource, amount, free, width] : why.wants) {
    const std::string name = resource == kCpu ? "CPUs" : resource;
    if (is_memory_type(resource) && (why.grouped & node_bit(node)) != 0) {
      lacking.push_back(name + " only together with other NUMA nodes");
    } else if (free[node] >= amount) {
      enough.push_back("the " + name);
    } else {
      lacking.push_back(free[node] == 0 ? "no free " + name
                                        : bare_amount(resource, free[node]) + " of " + amount_of(resource, amount));
    }
  }
  return fmt::format("NUMA {} has {}{}{}", machine.nodes[node].id, join(enough, " and "),
                     enough.empty() || lacking.empty() ? "" : " but ", join(lacking, " and "));
}

class Wording {
 public:
  Wording(const NodeCapacity& node, const PodDemand& demand) : node_(node), demand_(demand) {}

  Explanation operator()(const reason::UnderPressure& why) const {
    std::vector<std::string> names;
    names.reserve(why.conditions.size());
    for (const Pressure each : why.conditions) names.push_back(kPressureNames[each]);
    return {"the node has the condition " + join(names),
            "Relieve the pressure and wait for evictionPressureTransitionPeriod, or use another node."};
  }

  Explanation operator()(const reason::Misaligned& why) const {
    constexpr std::size_t kMostNodesNamed = 8;
    const Machine& machine = *node_.cpus.value().machine;
    std::vector<std::string> wanted;
    std::vector<std::string> widths;
    std::set<int> distinct;
    for (const auto& want : why.wants) {
      wanted.push_back(amount_of(want.resource, want.amount));
      widths.push_back(fmt::format("{} for {}", want.width, want.resource));
      distinct.insert(want.width);
    }
    std::vector<std::string> offers;
    for (std::size_t node = 0; node < std::min(machine.nodes.size(), kMostNodesNamed); ++node)
      offers.push_back(numa_offer(why, machine, node));
    if (why.tied != 0)
      offers.push_back(
          fmt::format("it must use NUMA {}, where its init container's share lies", machine.ids_of(why.tied)));
    const bool restricted = node_.policy.value().topology == TopologyPolicy::kRestricted;
    if (restricted && distinct.size() > 1)
      offers.push_back("restricted wants one number of nodes for all, and the fewest are " + join(widths));
    const std::string message =
        fmt::format("{} needs {} on {}: {}", why.container.empty() ? "the pod" : "container " + why.container,
                    join(wanted, " and "), restricted ? "as few NUMA nodes as could ever hold them" : "one NUMA node",
                    join(offers, "; "));
    if (why.tied != 0 && fits_with_shared_init()) {
      return {
          message,
          "Give the init container a fractional CPU request and limit, such as 900m, so that it ties no NUMA node."};
    }
    return {message, resize_advice(why.container)
                         .value_or("Ask for less of what each NUMA node lacks, free it there, or use another node.")};
  }

  Explanation operator()(const reason::PartOfCore& why) const {
    return {fmt::format("container {} asks for {}, and with full-pcpus-only that must be a multiple of {}",
                        why.container, count_of(why.cpus, "CPU"), why.step),
            cpu_advice(why.container)};
  }

  Explanation operator()(const reason::FewWholeCores& why) const {
    return {fmt::format("container {} asks for {}, and with full-pcpus-only only {} can be had", why.container,
                        count_of(why.cpus, "CPU"), why.free),
            cpu_advice(why.container)};
  }

  Explanation operator()(const reason::Shortage& why) const {
    const std::string asks =
        fmt::format("container {} asks for {}", why.container, amount_of(why.resource, why.amount));
    const std::string fix = why.resource == kCpu ? cpu_advice(why.container)
                            : why.free == 0
                                ? fmt::format("Free {} on this node, or use another.", why.resource)
                                : fmt::format("Ask for less {}, free some on this node, or use another.", why.resource);
    if (why.free < why.amount || why.amount == 0)
      return {fmt::format("{}, with only {} free", asks, bare_amount(why.resource, why.free)), fix};
    return {asks + ", which no NUMA nodes that the Memory Manager may join can give", fix};
  }

  Explanation operator()(const reason::FractionOfByte& why) const {
    return {fmt::format("container {} asks for {} with a fraction of a byte, which the Memory Manager cannot read",
                        why.container, why.resource),
            "Give a whole number of Mi or Ki."};
  }

  Explanation operator()(const reason::OutOf& why) const {
    const Quantity all = node_.allocatable.value()[why.resource];
    Explanation text{
        fmt::format("it needs {} of {}, and {} is left of {}", describe_amount(why.resource, why.amount), why.resource,
                    describe_amount(why.resource, why.spare), describe_amount(why.resource, all)),
        fmt::format("Lower its {} request to {}, or free {} on the node.", why.resource,
                    round_down(why.resource, why.spare).str(), round_up(why.resource, why.amount - why.spare).str())};
    if (!why.spare.positive())
      text.fix = fmt::format("Free {} of {} on the node, or use another.", why.amount.str(), why.resource);
    if (why.resource == kPods) text.fix = "Remove a pod from this node, or raise maxPods.";
    if (why.resource == kCpu) text.fix = phantom_advice(node_, demand_).value_or(resize_advice("").value_or(text.fix));
    if (is_extended(why.resource) && !all.positive()) text.fix = (*this)(reason::NotAdvertised{why.resource}).fix;
    return text;
  }

  Explanation operator()(const reason::WrongNode& why) const {
    using enum reason::WrongNode::Test;
    switch (why.test) {
      case kOsLabel:
        return {fmt::format("its label kubernetes.io/os is {}, which is not this node's", why.subject),
                "Remove the label, or use a node of that system."};
      case kOs:
        return {fmt::format("its spec.os.name is {}, which is not this node's", why.subject),
                "Correct spec.os, or use a node of that system."};
      case kPorts:
        return {fmt::format("another pod has the host port {}", why.subject), "Use another hostPort, or another node."};
      case kTaint:
        return {fmt::format("it does not tolerate the taint {}:NoExecute", why.subject),
                "Add a toleration, or remove the taint."};
      case kPodLevelResources:
        return {"it has pod-level resources, and the kubelet's gate PodLevelResources is off",
                "Move spec.resources to the containers."};
      default:
        return unmet_labels();
    }
  }

  Explanation operator()(const Caveat& why) const { return {"Headroom cannot tell " + why.text}; }

  Explanation operator()(const reason::TakesReservedCpus& why) const {
    return {fmt::format("the kubelet takes a half-reserved core for a free one, and would give it the reserved CPUs {}",
                        why.cpus.str()),
            fmt::format("Reserve whole cores: set reservedSystemCPUs to {}.", node_.cpus.value().reserved_cores.str())};
  }

  Explanation operator()(const reason::SandboxTooLarge& why) const {
    return {
        fmt::format("its memory limits and overhead come to {}, and a Kata sandbox alone can take {}, so the kernel "
                    "may kill it while it boots",
                    format_bytes(why.limit.value()), format_bytes(kLargestSandboxBytes)),
        fmt::format("Raise its memory limit by {}Mi or more, or the overhead of its RuntimeClass.",
                    (kLargestSandboxBytes - why.limit.value()) / kMiB + 1)};
  }

  Explanation operator()(const reason::Preempts& why) const {
    return {"the scheduler would delete " + join_some(why.victims, 5) + " to make room for it"};
  }

  Explanation operator()(const reason::Filtered& why) const { return explain_filter(why); }

  Explanation operator()(const Gap& gap) const {
    return {
        fmt::format("{} {}: {}", kSourceNames[gap.source], gap.failed ? "could not be read" : "is needed", gap.detail)};
  }

  Explanation operator()(const reason::NotModelled& why) const {
    return {"Headroom does not model this case: " + why.what};
  }

  Explanation operator()(const reason::DeviceChoice& /*why*/) const {
    return {
        "the kubelet picks an earlier container's devices at random, and only some picks leave room for a later one",
        "Ask for the devices in one container, or use topologyManagerScope: pod."};
  }

  Explanation operator()(const reason::NotAdvertised& why) const {
    return {fmt::format("the node does not advertise {}, so the scheduler will never place it here unless a "
                        "DeviceClass serves that",
                        why.resource),
            fmt::format("Check the name, and that the device plugin for {} runs on this node.", why.resource)};
  }

  Explanation operator()(const reason::DiskTooSmall& why) const {
    const std::string writes = fmt::format("it {} {}", demand_.disk.writes == why.writes ? "will write" : "requests",
                                           format_bytes(why.writes));
    if (why.writes <= why.writable) {
      return {fmt::format("{}; {} can take {}, but other pods can still grow by {}", writes, why.disk,
                          format_bytes(why.writable), format_bytes(why.promised)),
              "Put the data on a persistent volume, or use another node."};
    }
    return {fmt::format("{}, and {} can take {} before eviction begins or it is full", writes, why.disk,
                        format_bytes(why.writable)),
            fmt::format("Free {} on the node, put the data on a persistent volume, or use another node.",
                        format_bytes(why.writes - why.writable))};
  }

  Explanation operator()(const reason::WritesExceedLimit& why) const {
    return {fmt::format("it will write {}, past its own ephemeral-storage limit of {}", format_bytes(why.writes),
                        why.limit.str()),
            "Raise the limit above what it writes."};
  }

  Explanation operator()(const reason::PressureAhead& why) const {
    return {fmt::format("{} has met its threshold, or at the present trend soon will", kSignalNames[why.signal]),
            "Stop what is using it up first, or use another node."};
  }

  Explanation operator()(const reason::LastSharedCpu& /*why*/) const {
    return {"it takes the last shared CPU: shared containers lose their cpuset, and the kubelet cannot start again",
            fmt::format("Ask for {} fewer, or use another node.", count_of(step(), "CPU"))};
  }

  Explanation operator()(const reason::MemoryOverstated& why) const {
    return {fmt::format("it requests {} of memory, and only {} is really left beside what the host uses, so it can be "
                        "evicted or killed within its request",
                        format_bytes(demand_.requests[kMemory].value()), format_bytes(why.spare)),
            "Use another node, and have this one's systemReserved cover what its host uses."};
  }

 private:
  Explanation unmet_labels() const {
    std::vector<std::string> sentences;
    std::vector<std::string> terms;
    for (const FailedTerm& each : failed_terms(*demand_.pod.object, *node_.node.value().object)) {
      sentences.push_back(each.describe(each.term ? "Its node affinity" : "Its nodeSelector"));
      terms.push_back(describe_requirement(each.wanted));
    }
    if (terms.empty()) return {"its node affinity has an empty term, which matches no node", "Remove that term."};
    return {join(sentences, " "), fmt::format("Use a node with {}, or stop asking for that.", join(terms, " and "))};
  }

  int step() const { return node_.cpus.value().step(node_.policy.value()); }

  bool fits_with_shared_init() const {
    Pod pod = demand_.pod;
    for (Container& each : pod.containers) {
      if (each.role == PodContainer::Role::kInit && exclusive_cpus_of(each) > 0)
        set_cpu(each, Quantity::from_millis(900));
    }
    return admit(node_, PodDemand(pod), Detail::kVerdict).admitted();
  }

  std::optional<std::string> resize_advice(const std::string& name) const {
    const auto resize = nearest_cpus(node_, demand_, name);
    return resize ? std::optional(resize->describe()) : std::nullopt;
  }

  std::string cpu_advice(const std::string& name) const {
    const auto resized = resize_advice(name);
    std::string advice =
        resized
            ? *resized
            : fmt::format("Free exclusive CPUs on this node, or use another: one container can get at most {} here.",
                          most_exclusive_cpus(node_, demand_));
    const auto container = std::ranges::find(demand_.pod.containers, name, &Container::name);
    if ((is_vm_launcher(*demand_.pod.object) || name == "compute") && step() == 2 &&
        exclusive_cpus_of(*container) % 2 != 0) {
      advice +=
          " For a KubeVirt VM the odd CPU is the isolated emulator thread: the annotation "
          "alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity (feature gate AlignCPUs) rounds it up.";
    }
    return advice;
  }

  const NodeCapacity& node_;
  const PodDemand& demand_;
};

}  // namespace

std::optional<std::string> phantom_advice(const NodeCapacity& node, const PodDemand& demand) {
  const auto& [cpu, pods] = node.phantoms;
  if (!cpu.positive() || node.requested.get() == nullptr || admit(node, demand, Detail::kVerdict).admitted())
    return std::nullopt;
  ResourceList requested = node.requested.value();
  requested.set(kCpu, std::max(requested[kCpu] - cpu, Quantity()));
  NodeCapacity corrected = node;
  corrected.requested = std::move(requested);
  if (!admit(corrected, demand, Detail::kVerdict).admitted()) return std::nullopt;
  return fmt::format("Remove the {} of phantom requests{}: without them the pod fits.", cpu.str(),
                     pods.empty() ? "" : " (" + join_some(pods, 4) + ")");
}

Explanation explain_reason(const Reason& reason, const NodeCapacity& node, const PodDemand& demand) {
  return std::visit(Wording(node, demand), reason);
}

}  // namespace headroom
