#include "cluster/scheduler/node_classes.h"

#include "cluster/scheduler/filters.h"
#include "model/selectors.h"

namespace headroom {

FilterInput NodeClasses::without_load(const FilterInput& pod) {
  FilterInput lasting = pod;
  lasting.requests = {};
  lasting.ports.clear();
  lasting.attachments.clear();
  return lasting;
}

NodeClasses::NodeClasses(const ClusterView& view, const v1::LabelSelector& targets, const FilterInput& pod,
                         const std::string& topology_key)
    : first_node_(view.nodes.data()), topology_key_(topology_key) {
  std::map<std::pair<std::optional<reason::Filtered>, std::optional<std::string_view>>, std::size_t> known;
  for (const NodeWithReport& node : view.nodes) {
    std::optional<std::size_t>& own = class_of_.emplace_back();
    const StringMap& labels = node.parsed().labels();
    if (!selects(targets, labels)) continue;
    std::optional<reason::Filtered> refusal = first_refusal(pod, node);
    std::optional<std::string_view> domain;
    if (!refusal && labels.contains(topology_key)) domain = labels.at(topology_key);
    const auto [entry, added] = known.try_emplace({refusal, domain}, classes_.size());
    if (added) classes_.push_back({&node, std::move(refusal)});
    ++classes_[own.emplace(entry->second)].size;
  }
}

std::optional<std::map<reason::Filtered, int>> NodeClasses::all_refuse(
    const Neighbourhood& neighbours, const std::vector<const NodeWithReport*>& cordoned) const {
  std::vector<int> left_out(classes_.size());
  for (const NodeWithReport* node : cordoned) {
    if (const auto own = class_of_[static_cast<std::size_t>(node - first_node_)]) ++left_out[*own];
  }
  std::map<reason::Filtered, int> refused;
  for (std::size_t index = 0; index < classes_.size(); ++index) {
    const int size = classes_[index].size - left_out[index];
    if (size == 0) continue;
    std::optional<reason::Filtered> why = classes_[index].refusal;
    if (!why) {
      const std::vector<reason::Filtered> all = neighbours.refusals(classes_[index].sample->parsed());
      const auto over_key = std::ranges::find(all, topology_key_, &reason::Filtered::subject);
      if (topology_key_.empty() || over_key == all.end()) return std::nullopt;
      why = *over_key;
    }
    refused[*why] += size;
  }
  return refused;
}

}  // namespace headroom
