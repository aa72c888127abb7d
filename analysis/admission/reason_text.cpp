// Each reason's code, and the few words by which nodes are counted under it.
#include "analysis/admission/wording.h"

namespace headroom {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

constexpr Spellings<reason::WrongNode::Test, 6> kWrongNodeCodes{{"PodOSSelectorNodeLabelDoesNotMatch",
                                                                 "PodOSNotSupported", "NodeAffinity", "NodePorts",
                                                                 "TaintToleration", "PodLevelResourcesNotSupported"}};

// {0} is the reason's subject, and {1} its detail.
struct FilterWords {
  const char* code;
  const char* brief;
  const char* fix;
  const char* message = nullptr;
};

// In the order of Filtered::By.
constexpr auto kFilterWords = std::to_array<FilterWords>({
    {"LimitRange", "that it never reaches, since a LimitRange refuses it", "Keep within the LimitRange {0}.",
     "The LimitRange {0} refuses it: it has {1}."},
    {"RuntimeClass", "that it never reaches, since there is no RuntimeClass {0}",
     "Correct runtimeClassName, or create it.", "There is no RuntimeClass {0}."},
    {"VolumeBinding", "that it never reaches, since there is no claim {0}",
     "Create the PersistentVolumeClaim {0}, or correct claimName.", "There is no PersistentVolumeClaim {0}."},
    {"VolumeBinding", "that it never reaches, since its claim {0} is not bound",
     "See the claim's Events for why it has no volume.", "The claim {0} must be bound before the pod is scheduled."},
    {"VolumeRestrictions", "that it never reaches, since another pod has its ReadWriteOncePod claim {0}",
     "Stop the other pod first, or use another claim.", "Another pod has the ReadWriteOncePod claim {0}."},
    {"NodeName", "other than its nodeName", "Remove spec.nodeName."},
    {"NodeMaintenance", "under a NodeMaintenance", "End the maintenance."},
    {"NodeUnschedulable", "cordoned", "Uncordon the node."},
    {"NodeNotReady", "not ready", "Repair the node."},
    {"NodeAffinity", "that KubeVirt marks as not schedulable", "Repair its virt-handler."},
    {"NodeAffinity", "outside its nodeSelector or node affinity", "Widen the selector, or label a node."},
    {"NodeAffinity", "outside its nodeSelector, node affinity or CPU model", "Widen the selector, or label a node."},
    {"TaintToleration", "with the taint {0}", "Tolerate the taint, or remove it."},
    {"NodeDeclaredFeatures", "without the feature {0}", "Upgrade the node's kubelet."},
    {"VolumeNodeAffinity", "from which its volume cannot be reached", "Free a node where the volume lies."},
    {"NodePorts", "whose host port {0} is taken", "Use another host port."},
    {"OutOf{0}", "with too little {0}", "Free some on a node, or add a node."},
    {"OutOf{0}", "whose {0} is kept for a nominated pod",
     "Wait until that pod is bound, or raise this one's priority."},
    {"NodeVolumeLimits", "that can attach no more volumes of {0}", "Move a pod with such a volume, or add a node."},
    {"InterPodAffinity", "ruled out by pod affinity", "Start the pods that it must be beside."},
    {"InterPodAffinity", "ruled out by pod anti-affinity", "Add a node, or make the rule a preference."},
    {"PodTopologySpread", "ruled out by topology spread", "Free a node in the emptiest domain, or raise maxSkew."},
});
static_assert(kFilterWords.size() == static_cast<std::size_t>(reason::Filtered::By::kSpread) + 1);

std::string filled_in(const char* words, const reason::Filtered& why) {
  return fmt::format(fmt::runtime(words), why.subject, why.detail);
}

}  // namespace

ReasonText text_of(const Reason& any) {
  using namespace reason;
  return std::visit(
      Overloaded{
          [](const UnderPressure& why) {
            return ReasonText{"Evicted", "under " + kPressureNames[*why.conditions.begin()]};
          },
          [](const Misaligned&) {
            return ReasonText{"TopologyAffinityError", "without its CPUs, memory and devices on the same NUMA node",
                              "ask for less of them"};
          },
          [](const PartOfCore&) {
            return ReasonText{"SMTAlignmentError", "giving only whole cores",
                              "ask for a multiple of the threads in a core"};
          },
          [](const FewWholeCores&) {
            return ReasonText{"SMTAlignmentError", "with too few whole cores free", "ask for fewer CPUs"};
          },
          [](const Shortage& why) {
            return ReasonText{"UnexpectedAdmissionError",
                              fmt::format("whose kubelet has too little {} to assign", why.resource), "ask for less"};
          },
          [](const FractionOfByte&) {
            return ReasonText{"UnexpectedAdmissionError", "that cannot assign a fraction of a byte",
                              "give memory in whole Mi"};
          },
          [](const OutOf& why) {
            return ReasonText{"OutOf" + why.resource, "with too little " + why.resource};
          },
          [](const WrongNode& why) {
            return ReasonText{kWrongNodeCodes[why.test], "whose kubelet would answer " + kWrongNodeCodes[why.test]};
          },
          [](const Gap& gap) {
            return ReasonText{"SourceFailed", gap.source == Source::kAgent
                                                  ? "without a usable report"
                                                  : "whose agent cannot read " + kSourceNames[gap.source]};
          },
          [](const Filtered& why) {
            const FilterWords& words = kFilterWords.at(static_cast<std::size_t>(why.by));
            return ReasonText{filled_in(words.code, why), filled_in(words.brief, why)};
          },
          [](const NotModelled& why) {
            return ReasonText{"NotModelled", fmt::format("where {}, which Headroom does not model", why.what)};
          },
          [](const DeviceChoice&) {
            return ReasonText{"DeviceChoice", "where the kubelet's random pick of devices decides"};
          },
          [](const NotAdvertised& why) {
            return ReasonText{"NotAdvertised", "that do not advertise " + why.resource};
          },
          [](const DiskTooSmall&) {
            return ReasonText{"WritesCrossThreshold", "whose disk would reach an eviction threshold",
                              "write less, or use a persistent volume"};
          },
          [](const WritesExceedLimit&) {
            return ReasonText{"WritesExceedLimit", "where it would pass its own ephemeral-storage limit"};
          },
          [](const PressureAhead& why) {
            constexpr Spellings<Pressure, 3> kCodes{
                {"DiskPressureForecast", "PidPressureForecast", "MemoryPressureForecast"}};
            return ReasonText{kCodes[pressure_of(why.signal)],
                              fmt::format("with {} forecast", kPressureNames[pressure_of(why.signal)])};
          },
          [](const MemoryOverstated&) {
            return ReasonText{"MemoryOverstated", "whose host uses the memory that it requests"};
          },
          [](const LastSharedCpu&) {
            return ReasonText{"LastSharedCpu", "where it would take the last shared CPU",
                              "the kubelet could not start again"};
          },
      },
      any);
}

Explanation explain_filter(const reason::Filtered& why) {
  const FilterWords& words = kFilterWords.at(static_cast<std::size_t>(why.by));
  return {words.message != nullptr ? filled_in(words.message, why)
                                   : "The scheduler skips a node " + filled_in(words.brief, why) + ".",
          filled_in(words.fix, why)};
}

}  // namespace headroom
