// Why a pod is refused, in doubt or at risk: as values, which wording.cpp puts into words.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/node_capacity.h"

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

// The API server, or one of the scheduler's filters, keeps the pod from the node.
struct Filtered {
  enum class By {
    // Wherever it would go.
    kLimitRange,
    kNoRuntimeClass,
    kNoClaim,
    kUnboundClaim,
    kClaimInUse,
    // For what the node is.
    kNodeName,
    kMaintenance,
    kCordon,
    kNotReady,
    kKubeVirt,
    kSelector,
    kVmSelector,
    kTaint,
    kFeature,
    kVolumeAffinity,
    // For what it holds, or what runs around it.
    kPorts,
    kResource,
    kNominated,
    kAttachLimit,
    kPodAffinity,
    kPodAntiAffinity,
    kSpread,
  };

  auto operator<=>(const Filtered&) const = default;
  bool is_about_pod() const { return by < By::kNodeName; }
  // Not even a smaller pod would get there.
  bool is_about_node() const { return !is_about_pod() && by < By::kPorts; }
  bool is_about_neighbours() const { return by >= By::kPodAffinity; }

  By by = By::kSelector;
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
struct MemoryOverstated {
  std::int64_t spare = 0;  // of the corrected figure
};

}  // namespace reason

using Reason =
    std::variant<reason::UnderPressure, reason::Misaligned, reason::PartOfCore, reason::FewWholeCores, reason::Shortage,
                 reason::FractionOfByte, reason::OutOf, reason::WrongNode, reason::Filtered, Gap, reason::NotModelled,
                 reason::DeviceChoice, reason::NotAdvertised, reason::DiskTooSmall, reason::WritesExceedLimit,
                 reason::PressureAhead, reason::LastSharedCpu, reason::MemoryOverstated>;

}  // namespace headroom
