#include "cluster/where.h"

#include "analysis/admission/fit.h"
#include "analysis/admission/wording.h"
#include "cluster/scheduler/filters.h"
#include "cluster/scheduler/limit_ranges.h"
#include "model/selectors.h"

namespace headroom {
namespace {

struct Judged {
  v1::Where::Node row;
  // Of the reason by which it is grouped.
  std::string code;
  std::string brief;
  std::string fix;
};

void add_reason(Judged& judged, const std::string& code, const std::string& brief, const Explanation& words) {
  if (std::ranges::count(judged.row.reasons(), code, &v1::Fit::Reason::code) > 0) return;
  if (judged.row.reasons().empty()) std::tie(judged.code, judged.brief, judged.fix) = std::tie(code, brief, words.fix);
  v1::Fit::Reason& reason = *judged.row.add_reasons();
  reason.set_code(code);
  reason.set_message(words.message);
}

Judged judge_node(const Candidate& candidate, const NodeWithReport& host, const Neighbourhood& neighbours,
                  const std::vector<Breach>& breaches) {
  Judged judged;
  judged.row.set_name(host.site->name);
  const auto objection = filter_node(candidate, host, neighbours);
  const bool barred = objection || !breaches.empty();
  const Admission admission = admit(host.capacity, candidate.demand, barred ? Detail::kVerdict : Detail::kPlacement);
  judged.row.set_verdict(barred ? v1::Fit::REJECTED : public_verdict(admission.verdict()));
  for (const Breach& each : breaches) {
    add_reason(judged, "LimitRange", "that it never reaches, since a LimitRange refuses it",
               {fmt::format("The LimitRange {} refuses it: it has {}.", each.range, each.text),
                "Keep within the LimitRange " + each.range + "."});
  }
  for (const Reason& each : barred ? admission.refusals : admission.reasons()) {
    const std::string brief = brief_reason(each);
    add_reason(judged, code_of(each), brief.substr(0, brief.find(':')),
               explain_reason(each, host.capacity, candidate.demand));
  }
  if (objection)
    add_reason(judged, objection->code, objection->text,
               {"The scheduler skips a node " + objection->text + ".", objection->fix});
  // No smaller pod would get there either.
  if (objection && objection->ground == Objection::Ground::kNode && breaches.empty())
    std::tie(judged.code, judged.brief, judged.fix) = std::tie(objection->code, objection->text, objection->fix);
  for (const auto& [container, place] : admission.placement) {
    if (!barred && admission.admitted() && !place.cpus.empty())
      (*judged.row.mutable_cpus())[container] = place.cpus.str();
  }
  return judged;
}

int rank_of(v1::Fit::Verdict verdict) {
  constexpr std::array kBestFirst{v1::Fit::FITS, v1::Fit::AT_RISK, v1::Fit::UNKNOWN, v1::Fit::REJECTED};
  return static_cast<int>(std::ranges::find(kBestFirst, verdict) - kBestFirst.begin());
}

// One to each node in turn, since a pod may have to wait for its like to reach another domain.
int count_replicas(const Candidate& candidate, const std::vector<const NodeWithReport*>& hosts,
                   Neighbourhood neighbours) {
  std::map<const NodeWithReport*, NodeWithReport> changed;
  std::vector<const NodeWithReport*> open = hosts;
  int replicas = 0;
  for (int before = -1; replicas > before;) {
    before = replicas;
    std::erase_if(open, [&](const NodeWithReport* original) {
      if (replicas == kMostReplicas) return true;
      const auto found = changed.find(original);
      const NodeWithReport& host = found == changed.end() ? *original : found->second;
      if (const auto objection = filter_node(candidate, host, neighbours))
        return objection->ground != Objection::Ground::kNeighbours;
      const Admission admission = admit(host.capacity, candidate.demand);
      if (admission.verdict() != Verdict::kFits) return true;
      charge(changed.try_emplace(original, *original).first->second.capacity, candidate.demand, admission);
      neighbours.add(candidate.object(), *host.site);
      ++replicas;
      return false;
    });
  }
  return replicas;
}

void group_nodes(const std::vector<Judged>& all, v1::Where& where) {
  std::map<std::pair<int, std::string>, v1::Where::Group*> groups;
  for (const Judged& each : all) {
    if (each.row.reasons().empty()) continue;
    v1::Where::Group*& group = groups[{each.row.verdict(), each.brief}];
    if (group == nullptr) {
      group = where.add_groups();
      group->set_verdict(each.row.verdict());
      group->set_code(each.code);
      group->set_message(each.brief);
      if (!each.fix.empty()) group->set_fix(each.fix);
    }
    group->add_nodes(each.row.name());
  }
  std::stable_sort(where.mutable_groups()->pointer_begin(), where.mutable_groups()->pointer_end(),
                   [](const auto* left, const auto* right) { return left->nodes_size() > right->nodes_size(); });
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
  const Pod& pod = candidate.demand.pod;
  if (!pod.spec().runtime_class_name().empty() && pod.overhead.empty())
    where.add_not_checked(
        fmt::format("the overhead of RuntimeClass {}: give it as spec.overhead", pod.spec().runtime_class_name()));
  where.add_not_checked("quotas, admission webhooks and preemption");
}

}  // namespace

v1::Where find_places(const ClusterView& view, const Pod& pod, bool stored, std::optional<std::int64_t> writes_bytes,
                      const v1::LabelSelector& targets) {
  const Cluster& cluster = view.cluster;
  v1::Where where;
  where.set_pod(qualified_name(pod.metadata()));
  where.set_verdict(v1::Fit::UNKNOWN);
  where.mutable_unknown()->Add(cluster.unreadable.begin(), cluster.unreadable.end());
  if (!where.unknown().empty()) return where;

  Candidate candidate(cluster, stored ? pod : with_namespace_defaults(*pod.object, cluster), writes_bytes);
  if (const auto bytes = view.source_disk_bytes(*pod.object)) candidate.demand.disk.will_write(*bytes);
  const std::vector<Breach> breaches = stored ? std::vector<Breach>() : find_breaches(candidate.demand.pod, cluster);
  const Neighbourhood neighbours(candidate.object(), cluster, {}, {});
  std::vector<const NodeWithReport*> hosts;
  std::vector<Judged> all;
  std::vector<std::string> unreported;
  for (const NodeWithReport& host : view.hosts) {
    if (!selects(targets, host.site->node->labels())) continue;
    hosts.push_back(&host);
    all.push_back(judge_node(candidate, host, neighbours, breaches));
    if (host.report == nullptr && all.back().row.verdict() == v1::Fit::FITS) unreported.push_back(host.site->name);
  }
  std::ranges::stable_sort(all, {}, [](const Judged& each) { return rank_of(each.row.verdict()); });
  group_nodes(all, where);
  const bool doubtful = std::ranges::count(where.groups(), v1::Fit::UNKNOWN, &v1::Where::Group::verdict) > 0;
  const v1::Fit::Verdict best = all.empty() ? v1::Fit::REJECTED : all.front().row.verdict();
  if (best == v1::Fit::FITS || !doubtful) {
    where.set_verdict(best);
    where.set_replicas(best == v1::Fit::FITS ? count_replicas(candidate, hosts, neighbours) : 0);
  }
  for (Judged& each : all) *where.add_nodes() = std::move(each.row);
  list_unchecked(view, candidate, unreported, where);
  if (!cluster.has_pods()) where.add_not_checked("other pods' requests: no pods were listed");
  return where;
}

}  // namespace headroom
