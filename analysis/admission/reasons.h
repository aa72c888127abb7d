// Why a pod is refused, in doubt or at risk: as values, which wording.cpp puts into words.
#pragma once

#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "model/node_capacity.h"
#include "model/verdict.h"

namespace headroom {
namespace reason {

struct UnderPressure {
  std::set<Pressure> conditions;
};
struct Misaligned {
  struct Want {
    std::string resource;
    std::int64_t amount = 0;
    std::vector<std::int64_t> free;  // by NUMA node
    int width = 0;                   // the fewest nodes that could ever hold it
  };
  std::string container;  // empty where the pod was judged as a whole
  std::vector<Want> wants;
  NumaMask tied = 0;     // holds what an init container hands on, so it must be used
  NumaMask grouped = 0;  // its memory is shared with other nodes, and is not given out alone
};
struct PartOfCore {
  std::string container;
  int cpus = 0;
  int step = 0;
};
struct FewWholeCores {
  std::string container;
  int cpus = 0;
  int free = 0;
};
// A resource manager has too little, whatever the scheduler's sums say.
struct Shortage {
  std::string container;
  std::string resource;
  std::int64_t amount = 0;
  std::int64_t free = 0;
};
struct FractionOfByte {
  std::string container;
  std::string resource;
};
struct OutOf {
  std::string resource;
  Quantity amount;
  Quantity spare;
};
struct WrongNode {
  enum class Test { kOsLabel, kOs, kAffinity, kPorts, kTaint, kPodLevelResources };
  Test test = Test::kAffinity;
  std::string subject;
};

// A rule by which the API server or the scheduler keeps a pod from a node. In the words, {0} is a refusal's subject
// and {1} its detail.
struct FilterWords {
  enum class Scope {
    kCreation,    // the API server does not store the pod
    kPod,         // the pod is refused wherever it would go
    kIdentity,    // the pod was never meant for the node
    kState,       // the node takes no such pod now, however small
    kVolume,      // the pod's volume cannot be used from the node
    kLoad,        // other pods on the node hold what it needs
    kNeighbours,  // pods on this node or on others decide
  };

  Scope scope;
  const char* code;
  const char* brief;  // follows "N nodes"
  const char* advice;
  const char* message = nullptr;
};
struct Filtered {
  using Scope = FilterWords::Scope;

  bool operator<(const Filtered& other) const { return order() < other.order(); }
  std::tuple<Scope, std::string_view, std::string_view> order() const { return {rule->scope, rule->brief, subject}; }
  bool is_about_pod() const { return rule->scope <= Scope::kPod; }
  bool is_about_node() const { return rule->scope >= Scope::kIdentity && rule->scope <= Scope::kVolume; }
  bool was_never_meant_for_node() const { return rule->scope == Scope::kIdentity || rule->scope == Scope::kVolume; }
  bool is_about_neighbours() const { return rule->scope == Scope::kNeighbours; }

  const FilterWords* rule = nullptr;
  std::string subject;
  std::string detail;
};
struct NotModelled {
  std::string what;
};
// The kubelet picks among devices at random, and the verdict depends on its pick.
struct DeviceChoice {};

struct NotAdvertised {
  std::string resource;
};
struct DiskTooSmall {
  std::string_view disk;
  std::int64_t writes = 0;
  std::int64_t writable = 0;
  std::int64_t promised = 0;
};
struct WritesExceedLimit {
  std::int64_t writes = 0;
  Quantity limit;
};
struct PressureAhead {
  Signal signal = Signal::kNodefsBytes;
};
struct LastSharedCpu {};
struct TakesReservedCpus {
  CpuSet cpus;
};
// The pod's cgroup cannot hold the VM in which Kata runs it.
struct SandboxTooLarge {
  Quantity limit;
};
struct Preempts {
  std::vector<std::string> victims;
};
struct MemoryOverstated {
  std::int64_t spare = 0;  // of the corrected figure
};

}  // namespace reason

using Reason =
    std::variant<reason::UnderPressure, reason::Misaligned, reason::PartOfCore, reason::FewWholeCores, reason::Shortage,
                 reason::FractionOfByte, reason::OutOf, reason::WrongNode, reason::Filtered, Gap, reason::NotModelled,
                 reason::DeviceChoice, reason::NotAdvertised, reason::DiskTooSmall, reason::WritesExceedLimit,
                 reason::PressureAhead, reason::LastSharedCpu, reason::MemoryOverstated, reason::TakesReservedCpus,
                 reason::SandboxTooLarge, reason::Preempts, Caveat>;

// A risk that another number of exclusive CPUs can avoid.
inline bool is_about_cpus(const Reason& risk) {
  return std::holds_alternative<reason::LastSharedCpu>(risk) || std::holds_alternative<reason::TakesReservedCpus>(risk);
}

}  // namespace headroom
