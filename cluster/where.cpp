#include "cluster/where.h"

#include "analysis/admission/fit.h"
#include "analysis/admission/wording.h"
#include "cluster/simulation.h"

namespace headroom {
namespace {

struct Judged {
  v1::Where::Node row;
  // By which it is grouped.
  std::optional<Reason> reason;
  std::string fix;
};

Judged describe_node(const Candidate& candidate, const NodeWithReport& host, const Admission& admission) {
  Judged judged;
  judged.row.set_name(host.cluster_node->name);
  judged.row.set_verdict(public_verdict(admission.verdict()));
  const bool never_arrives = admission.filtered() != nullptr && admission.filtered()->is_about_pod();
  for (const Reason& each : admission.reasons()) {
    const auto [message, fix] = explain_reason(each, host.capacity, candidate.demand);
    const auto* filtered = std::get_if<reason::Filtered>(&each);
    if (!judged.reason || (filtered != nullptr && filtered->is_about_node() && !never_arrives)) {
      judged.reason = each;
      judged.fix = fix;
    }
    const std::string code = text_of(each).code;
    if (std::ranges::count(judged.row.reasons(), code, &v1::Fit::Reason::code) > 0) continue;
    v1::Fit::Reason& reason = *judged.row.add_reasons();
    reason.set_code(code);
    reason.set_message(message);
  }
  for (const auto& [container, place] : admission.placement) {
    if (admission.admitted() && !place.cpus.empty()) (*judged.row.mutable_cpus())[container] = place.cpus.str();
  }
  return judged;
}

int rank_of(v1::Fit::Verdict verdict) {
  constexpr std::array kBestFirst{v1::Fit::FITS, v1::Fit::AT_RISK, v1::Fit::UNKNOWN, v1::Fit::REJECTED};
  return static_cast<int>(std::ranges::find(kBestFirst, verdict) - kBestFirst.begin());
}

std::vector<NodeGroup> group_nodes(const std::vector<Judged>& all) {
  std::vector<NodeGroup> groups;
  std::map<std::pair<int, std::string>, std::size_t> index;
  for (const Judged& each : all) {
    if (!each.reason) continue;
    const ReasonText text = text_of(*each.reason);
    const auto [entry, added] = index.try_emplace({each.row.verdict(), text.brief}, groups.size());
    if (added) {
      v1::Where::Group& group = groups.emplace_back(NodeGroup{*each.reason}).group;
      group.set_verdict(each.row.verdict());
      group.set_code(text.code);
      group.set_message(text.brief);
      if (!each.fix.empty()) group.set_fix(each.fix);
    }
    groups[entry->second].group.add_nodes(each.row.name());
  }
  std::ranges::stable_sort(groups, std::greater(), [](const NodeGroup& each) { return each.group.nodes_size(); });
  return groups;
}

void list_unchecked(const ClusterView& view, const Candidate& candidate, const std::vector<std::string>& unreported,
                    v1::Where& where) {
  if (!unreported.empty())
    where.add_not_checked(fmt::format("whole cores, NUMA and real disk space on {}: no fresh report from an agent",
                                      join_some(unreported, 5)));
  for (const std::string& what : std::set(candidate.unchecked.begin(), candidate.unchecked.end()))
    where.add_not_checked(what);
  for (const char* resource : {"limitranges", "nodemaintenances"}) {
    if (const auto why = view.cluster.unlisted.find(resource); why != view.cluster.unlisted.end())
      where.add_not_checked(why->second);
  }
  where.mutable_not_checked()->Add(view.cluster.notes.begin(), view.cluster.notes.end());
  where.add_not_checked("quotas, admission webhooks and preemption");
}

}  // namespace

Places find_places(const ClusterView& view, const Pod& pod, Origin origin, std::optional<std::int64_t> writes_bytes,
                   const v1::LabelSelector& targets) {
  Places places;
  v1::Where& where = places.where;
  where.set_pod(qualified_name(pod.metadata()));
  where.set_verdict(v1::Fit::UNKNOWN);
  where.mutable_unknown()->Add(view.cluster.unreadable.begin(), view.cluster.unreadable.end());
  if (where.unknown().empty() && !view.cluster.has_read("nodes")) where.add_unknown("no Nodes were listed");
  if (!where.unknown().empty()) return places;

  Candidate candidate(view.cluster, *pod.object, origin, writes_bytes);
  if (const auto bytes = view.source_disk_bytes(*pod.object)) candidate.demand.disk.will_write(*bytes);
  FilterCache filters;
  Simulation simulation(view, targets, filters);
  const Neighbourhood neighbours = simulation.neighbours_of(candidate);
  std::vector<Judged> all;
  std::vector<std::string> unreported;
  for (const NodeWithReport& host : view.hosts) {
    if (!simulation.is_target(*host.cluster_node)) continue;
    all.push_back(describe_node(candidate, host, simulation.judge(candidate, host, neighbours)));
    if (!host.kubelet_known && all.back().row.verdict() == v1::Fit::FITS) unreported.push_back(host.cluster_node->name);
  }
  std::ranges::stable_sort(all, {}, [](const Judged& each) { return rank_of(each.row.verdict()); });
  places.groups = group_nodes(all);
  for (const NodeGroup& each : places.groups) *where.add_groups() = each.group;
  const bool doubtful = std::ranges::count(where.groups(), v1::Fit::UNKNOWN, &v1::Where::Group::verdict) > 0;
  const v1::Fit::Verdict best = all.empty() ? v1::Fit::REJECTED : all.front().row.verdict();
  if (best == v1::Fit::FITS || !doubtful) {
    where.set_verdict(best);
    where.set_replicas(best == v1::Fit::FITS ? simulation.place_replicas(candidate, kMostReplicas) : 0);
  }
  for (Judged& each : all) *where.add_nodes() = std::move(each.row);
  list_unchecked(view, candidate, unreported, where);
  return places;
}

}  // namespace headroom
