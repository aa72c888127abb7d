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

std::string as_mass_noun(const std::string& resource) { return resource == kPods ? "room for pods" : resource; }

std::string filled_in(const char* words, const reason::Filtered& why) {
  const bool is_resource = why.rule->scope == reason::Filtered::Scope::kLoad;
  return fmt::format(fmt::runtime(words), is_resource ? as_mass_noun(why.subject) : why.subject, why.detail);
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
            return ReasonText{"OutOf" + why.resource, "with too little " + as_mass_noun(why.resource)};
          },
          [](const WrongNode& why) {
            return ReasonText{kWrongNodeCodes[why.test], "whose kubelet would answer " + kWrongNodeCodes[why.test]};
          },
          [](const Gap& gap) {
            return ReasonText{"SourceFailed", gap.source == Source::kAgent
                                                  ? fmt::format("without a usable report ({})", gap.detail)
                                                  : "whose agent cannot read " + kSourceNames[gap.source]};
          },
          [](const Filtered& why) {
            return ReasonText{fmt::format(fmt::runtime(why.rule->code), why.subject), filled_in(why.rule->brief, why)};
          },
          [](const Caveat& why) {
            return ReasonText{"SourceFailed", "that cannot be judged without knowing " + why.text};
          },
          [](const TakesReservedCpus&) {
            return ReasonText{"TakesReservedCpus", "whose kubelet would give it a reserved CPU"};
          },
          [](const SandboxTooLarge&) {
            return ReasonText{"SandboxTooLarge", "where its memory limit may not hold its Kata sandbox"};
          },
          [](const Preempts&) {
            return ReasonText{"Preempts", "where it gets in only by preempting"};
          },
          [](const NotModelled& why) {
            return ReasonText{"NotModelled", fmt::format("that Headroom cannot judge, since {}", why.what)};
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
  const reason::FilterWords& words = *why.rule;
  return {words.message != nullptr ? filled_in(words.message, why)
                                   : "The scheduler skips a node " + filled_in(words.brief, why) + ".",
          filled_in(words.advice, why)};
}

}  // namespace headroom
