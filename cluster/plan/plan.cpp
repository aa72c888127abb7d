#include "analysis/admission/wording.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/plan/parts.h"
#include "cluster/scheduler/quotas.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// Its controller adds these.
v1::Pod with_daemon_tolerations(v1::Pod pod) {
  for (const std::string_view name : {"not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure",
                                      "unschedulable", "network-unavailable"}) {
    if (name == "network-unavailable" && !pod.spec().host_network()) continue;
    v1::Toleration& toleration = *pod.mutable_spec()->add_tolerations();
    toleration.set_key(fmt::format("node.kubernetes.io/{}", name));
    toleration.set_operator_("Exists");
    toleration.set_effect(name == "not-ready" || name == "unreachable" ? "NoExecute" : "NoSchedule");
  }
  return pod;
}

std::vector<const NodeWithReport*> daemon_hosts(const ClusterView& view, const v1::Pod& pod) {
  std::vector<const NodeWithReport*> hosts;
  for (const NodeWithReport& host : view.hosts) {
    if (matches_node(pod, host.cluster_node->object()) &&
        untolerated_taint(pod, host.cluster_node->object()) == nullptr)
      hosts.push_back(&host);
  }
  return hosts;
}

// Each workload takes its share of the quotas in the order of the files.
class QuotaLedger {
 public:
  explicit QuotaLedger(const Cluster& cluster) : cluster_(cluster) {}

  // How many of its pods the API server would create.
  int admit(const Pod& pod, int wanted, Obstacles& obstacles) {
    int allowed = wanted;
    for_each_limit(pod, [&](const Quota& quota, const std::string& text, const QuotaKey& key, Quantity& used) {
      const Quantity charge = charge_of(pod, key);
      const Quantity left = std::max(quota.hard[text] - used, Quantity());
      const bool unstated = leaves_unstated(pod, key);
      int room = 0;
      for (Quantity taken = charge; !unstated && room < wanted && taken <= left; taken += charge) ++room;
      if (room == wanted) return;
      allowed = std::min(allowed, room);
      v1::Plan::Obstacle& obstacle = *obstacles.Add();
      obstacle.set_code("QuotaExceeded");
      obstacle.set_message(unstated ? fmt::format("the quota {} demands {} of every container", quota.name, text)
                                    : fmt::format("the quota {} has {} of {} left, and each pod needs {}", quota.name,
                                                  left.str(), text, charge.str()));
    });
    for_each_limit(pod, [&](const Quota&, const std::string&, const QuotaKey& key, Quantity& used) {
      const Quantity charge = charge_of(pod, key);
      for (int each = 0; each < allowed; ++each) used += charge;
    });
    return allowed;
  }

 private:
  template <class Visit>
  void for_each_limit(const Pod& pod, Visit visit) {
    for (const Quota& quota : cluster_.quotas) {
      for (const auto& [text, hard] : quota.hard) {
        const auto key = quota_covers(quota, pod) ? parse_quota_key(text) : std::nullopt;
        if (!key) continue;
        const auto [entry, added] = used_.try_emplace({&quota, text});
        if (added) entry->second = used_of(cluster_, quota, text);
        visit(quota, text, *key, entry->second);
      }
    }
  }

  const Cluster& cluster_;
  std::map<std::pair<const Quota*, std::string>, Quantity> used_;
};

void describe_outcome(const Replicas& replicas, const Placing::Outcome& outcome, v1::Plan::Workload& row,
                      v1::Plan& plan) {
  const std::string name = qualified_name(replicas.candidate->object().metadata());
  row.set_placed(static_cast<int>(outcome.hosts.size()));
  for (const NodeWithReport* host : outcome.hosts) ++(*row.mutable_nodes())[host->cluster_node->name];
  if (row.placed() < replicas.count) describe_obstacles(outcome, *row.mutable_obstacles());
  if (row.placed() < replicas.count && outcome.doubtful)
    plan.add_unknown(fmt::format("whether the rest of {} fit", name));
  if (const auto& claims = replicas.candidate->single_node_claims; !claims.empty() && row.nodes_size() > 1) {
    plan.add_warnings(fmt::format(
        "The pods of {} share the ReadWriteOnce claim {}: only those on one node would start.", name, join(claims)));
  }
  if (outcome.risk)
    plan.add_warnings(fmt::format("Some of {} fit only on a node {}.", name, text_of(*outcome.risk).brief));
  if (outcome.rejecting) {
    plan.add_warnings(fmt::format("Without headroom-extender the scheduler may send {} to {}, a node {}.", name,
                                  outcome.rejecting->host->cluster_node->name,
                                  text_of(outcome.rejecting->reason).brief));
  }
}

void note_unchecked(const ClusterView& view, const std::deque<Candidate>& candidates, const Placing& placed,
                    v1::Plan& plan) {
  std::set<std::string> unreported;
  for (const Placing::Outcome& outcome : placed.outcomes) {
    for (const NodeWithReport* host : outcome.hosts) {
      if (!host->kubelet_known) unreported.insert(host->cluster_node->name);
    }
  }
  if (!unreported.empty())
    plan.add_not_checked(fmt::format("whole cores, NUMA and real disk space on {}: no fresh report from an agent",
                                     join_some({unreported.begin(), unreported.end()}, 5)));
  std::set<std::string> unchecked(view.cluster.notes.begin(), view.cluster.notes.end());
  for (const Candidate& each : candidates) unchecked.insert(each.unchecked.begin(), each.unchecked.end());
  plan.mutable_not_checked()->Add(unchecked.begin(), unchecked.end());
  plan.add_not_checked("admission webhooks, preemption, pods that are Pending now, and quotas on anything but pods");
  for (const char* resource : {"resourcequotas", "limitranges"}) {
    if (view.cluster.unlisted.contains(resource) && !candidates.empty())
      plan.add_unknown(view.cluster.unread(resource));
  }
}

void warn_of_order(const std::vector<const Candidate*>& candidates, bool packed, v1::Plan& plan) {
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const Candidate* each : candidates) names.push_back(qualified_name(each->object().metadata()));
  plan.set_order_matters(packed || !names.empty());
  if (packed) {
    plan.add_warnings("Order matters: they fit only when packed, and the scheduler spreads them.");
  } else if (!names.empty()) {
    plan.add_warnings(fmt::format("Order matters: if the others are scheduled first, they may leave no room for {}.",
                                  join_some(names, 5)));
  }
}

}  // namespace

v1::Plan check_plan(const ClusterView& view, const std::vector<NewWorkload>& workloads, const PlanQuery& query) {
  v1::Plan plan;
  plan.set_verdict(v1::Fit::UNKNOWN);
  plan.mutable_unknown()->Add(view.cluster.unreadable.begin(), view.cluster.unreadable.end());
  if (plan.unknown().empty() && !view.cluster.has_read("pods")) plan.add_unknown("no pods were listed");
  if (!plan.unknown().empty()) return plan;

  if (!query.not_modelled.empty()) plan.add_unknown("which pods come of " + join_some(query.not_modelled, 5));
  std::deque<Candidate> candidates;
  std::vector<Replicas> all;
  QuotaLedger quotas(view.cluster);
  bool refused = false;
  for (const NewWorkload& each : workloads) {
    const bool daemon = each.kind == "DaemonSet";
    const Candidate& candidate = candidates.emplace_back(
        view.cluster, daemon ? with_daemon_tolerations(*each.pod.object) : *each.pod.object, Origin::kManifest);
    Replicas& replicas = all.emplace_back(Replicas{&candidate});
    if (daemon) replicas.hosts = daemon_hosts(view, candidate.object());
    v1::Plan::Workload& row = *plan.add_workloads();
    row.set_name(each.pod.metadata().name());
    row.set_namespace_(std::string(namespace_of(each.pod.metadata())));
    row.set_kind(each.kind);
    row.set_replicas(daemon ? static_cast<int>(replicas.hosts->size()) : each.replicas);
    replicas.count = quotas.admit(candidate.demand.pod, row.replicas(), *row.mutable_obstacles());
    if (daemon) replicas.hosts->resize(static_cast<std::size_t>(replicas.count));
    refused = refused || replicas.count < row.replicas();
  }
  FilterCache filters;
  const v1::LabelSelector everywhere;
  const Simulation start(view, everywhere, filters);
  const Placing placed = place_together(start, all, query);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Placing::Outcome& outcome = placed.outcomes[i];
    describe_outcome(all[i], outcome, *plan.mutable_workloads(static_cast<int>(i)), plan);
    refused = refused || (std::ssize(outcome.hosts) < all[i].count && !outcome.doubtful);
  }
  if (!refused && placed.stranded == 0) {
    warn_of_order(depend_on_order(view, start, all), placed.packed, plan);
    if (query.lose > 0 || !query.lose_label.empty()) find_worst_loss(view, placed, all, query, plan);
  }
  if (view.cluster.missing_pods && (plan.has_loss() || !plan.unknown().empty()))
    plan.add_unknown(*view.cluster.missing_pods);
  note_unchecked(view, candidates, placed, plan);
  const bool risky =
      std::ranges::any_of(placed.outcomes, [](const Placing::Outcome& each) { return each.risk.has_value(); });
  plan.set_verdict(refused || !plan.loss().stranded().empty() ? v1::Fit::REJECTED
                   : !plan.unknown().empty()                  ? v1::Fit::UNKNOWN
                   : risky                                    ? v1::Fit::AT_RISK
                                                              : v1::Fit::FITS);
  return plan;
}

}  // namespace headroom
