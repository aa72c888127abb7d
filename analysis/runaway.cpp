#include "analysis/runaway.h"

#include "base/units.h"

namespace headroom {

std::vector<Runaway> find_runaways(const NodeState& node, HistoryTracker& tracker) {
  // One or two are a race for a node's last room, or a reboot.
  constexpr int kLeastRejections = 3;
  struct Rejected {
    std::vector<double> ids;
    const v1::Pod* newest = nullptr;
  };
  std::map<std::string, Rejected> by_controller;
  for (const auto& listed : node.listed_pods()) {
    const v1::Pod& pod = listed->object;
    const v1::OwnerReference* owner = controller_of(pod.metadata());
    if (owner == nullptr || !is_rejected(pod)) continue;
    // Failed pods linger for days, and a restarted kubelet can reject old ones. A node directory has no present.
    const auto created = parse_instant(pod.metadata().creation_timestamp());
    if (node.readings().has_time() && (!created || node.now() - *created > kRunawayWindow)) continue;
    Rejected& rejected =
        by_controller[fmt::format("{} {}/{}", owner->kind(), namespace_of(pod.metadata()), owner->name())];
    rejected.ids.push_back(static_cast<double>(std::hash<std::string>()(pod.metadata().uid()) >> 16));
    if (rejected.newest == nullptr ||
        pod.metadata().creation_timestamp() >= rejected.newest->metadata().creation_timestamp())
      rejected.newest = &pod;
  }
  std::vector<Runaway> runaways;
  for (const auto& [controller, rejected] : by_controller) {
    // StatefulSets and DaemonSets delete each failed pod, so those that were seen are remembered.
    const int count = std::max(tracker.tally({Topic::kRejections, controller}, rejected.ids, kRunawayWindow),
                               static_cast<int>(rejected.ids.size()));
    if (count >= kLeastRejections) runaways.push_back({controller, rejected.newest, count});
  }
  return runaways;
}

}  // namespace headroom
