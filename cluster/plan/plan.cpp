#include <random>

#include "analysis/admission/fit.h"
#include "analysis/admission/wording.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/fixes/placement.h"
#include "cluster/plan/parts.h"
#include "cluster/scheduler/preemption.h"
#include "cluster/scheduler/witness.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// The DaemonSet controller adds these tolerations to each pod.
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
  std::vector<const NodeWithReport*> nodes;
  for (const NodeWithReport& node : view.nodes) {
    if (matches_node(pod, node.cluster_node->object()) &&
        untolerated_taint(pod, node.cluster_node->object()) == nullptr)
      nodes.push_back(&node);
  }
  return nodes;
}

std::string name_of(const Replicas& replicas) { return qualified_name(replicas.candidate->object().metadata()); }

int left_over(const Replicas& replicas, const Placing::Outcome& outcome) {
  return replicas.count - static_cast<int>(outcome.nodes.size());
}

// A pod that must be beside others has only their domain, which the scheduler chose without regard to it.
std::string find_stranding_company(const Simulation& start, const std::vector<Replicas>& all) {
  const auto follows = [](const Replicas& each) { return !attracting_terms(each.candidate->object()).empty(); };
  if (std::ranges::none_of(all, follows)) return "";
  const Placing placing = place_in_order(start, all, largest_first(all), Simulation::Strategy::kPack);
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (const int stranded = left_over(all[index], placing.outcomes[index]); stranded > 0 && follows(all[index])) {
      return fmt::format(
          "Order matters: if the pods that {} must be beside go to the fullest nodes, {} of it find no room.",
          name_of(all[index]), count_of(stranded, "pod"));
    }
  }
  return "";
}

// Empty unless the scheduler strands a pod when it takes the workloads in one of a few other orders.
std::string find_stranding_order(const Simulation& start, const std::vector<Replicas>& all) {
  constexpr int kPodsToTry = 3000;
  constexpr int kMostOrders = 8;
  int pods = 1;
  for (const Replicas& each : all) pods += each.count;
  std::vector<std::size_t> order = largest_first(all);
  std::ranges::reverse(order);
  std::minstd_rand random(static_cast<unsigned>(pods));
  for (int left = all.size() < 2 ? 0 : std::clamp(kPodsToTry / pods, 1, kMostOrders); left > 0; --left) {
    const Placing placing = place_in_order(start, all, order, Simulation::Strategy::kSpread);
    std::vector<std::string> earlier;
    for (const std::size_t index : order) {
      if (const int stranded = left_over(all[index], placing.outcomes[index]); stranded > 0) {
        return fmt::format("Order matters: if {} are scheduled first, {} of {} find no room. Apply that one first.",
                           "the pods of " + join_some(earlier, 5), count_of(stranded, "pod"), name_of(all[index]));
      }
      earlier.push_back(name_of(all[index]));
    }
    std::ranges::shuffle(order, random);
  }
  return find_stranding_company(start, all);
}

class Planner {
 public:
  Planner(const ClusterView& view, const PlanQuery& query)
      : view_(view),
        query_(query),
        caveats_(query.caveats),
        running_(view.cluster),
        quotas_(view.cluster),
        start_(view, everywhere_, filters_) {}

  v1::Plan run(const std::vector<NewWorkload>& workloads) && {
    const Cluster& cluster = view_.cluster;
    for (const NewWorkload& each : workloads) add(each);
    Placing placed = place_together(start_, all_, query_.progress);
    const bool all_placed = !grounds_.refused && placed.stranded == 0;
    for (std::size_t index = 0; index < all_.size(); ++index) describe(workloads[index], index, placed);
    if (all_placed) check_order(placed);
    if (all_placed && (query_.lose > 0 || !query_.lose_label.empty()))
      find_worst_loss(placed, all_, query_, caveats_, plan_);
    for (v1::Fix& fix : plan_.fixes().empty() ? quotas_.fixes() : std::vector<v1::Fix>())
      *plan_.add_fixes() = std::move(fix);

    if (cluster.missing_pods && (plan_.has_loss() || caveats_.doubted())) caveats_.doubt(*cluster.missing_pods);
    note_caveats(placed, all_, caveats_);
    if (!all_.empty() && (cluster.unlisted.contains("resourcequotas") ||
                          (cluster.quotas.empty() && !cluster.has_read("resourcequotas"))))
      caveats_.add(cluster.lacks("resourcequotas"));
    for (const std::string& note : cluster.notes) caveats_.aside(note);
    caveats_.aside("admission webhooks, pods that are Pending now, and quotas on anything but pods");
    caveats_.write(plan_);
    plan_.set_verdict(public_verdict(conclude({grounds_.refused || !plan_.loss().stranded().empty(), caveats_.doubted(),
                                               grounds_.at_risk || plan_.order_matters()})));
    return std::move(plan_);
  }

 private:
  void add(const NewWorkload& workload) {
    const bool daemon = workload.kind == "DaemonSet";
    const v1::Pod& pod = *workload.pod.object;
    const Candidate& candidate =
        candidates_.emplace_back(view_.cluster, daemon ? with_daemon_tolerations(pod) : pod, Origin::kManifest);
    Replicas& replicas = all_.emplace_back(Replicas{&candidate});
    if (daemon) replicas.nodes = daemon_hosts(view_, candidate.object());
    const Rollout& rollout = rollouts_.emplace_back(running_.roll_out(workload, replicas.nodes));
    for (const StoredPod* each : rollout.removed_first) start_.remove_pod(*each);
    v1::Plan::Workload& row = *plan_.add_workloads();
    row.set_name(pod.metadata().name());
    row.set_namespace_(std::string(namespace_of(pod.metadata())));
    row.set_kind(workload.kind);
    row.set_replicas(rollout.replicas);
    row.set_running(rollout.running());
    const int wanted = rollout.replicas - static_cast<int>(rollout.kept.size());
    replicas.count = quotas_.admit(candidate.demand.pod, wanted, rollout, *row.mutable_obstacles());
    replicas.sources = rollout.replaced;
    if (daemon) replicas.nodes->resize(static_cast<std::size_t>(replicas.count));
    grounds_.refused = grounds_.refused || replicas.count < wanted;
  }

  void preempt(const Replicas& replicas, Simulation& simulation, Placing::Outcome& outcome, v1::Plan::Workload& row) {
    while (!replicas.nodes && !outcome.doubtful && left_over(replicas, outcome) > 0) {
      const auto preemption = find_preemption(simulation, *replicas.candidate);
      if (!preemption) break;
      outcome.doubtful =
          preemptions_left_-- <= 0 || !replicas.candidate->doubts.empty() || !preemption->node->doubts.empty();
      if (outcome.doubtful) break;
      for (const StoredPod* victim : preemption->victims) simulation.remove_pod(*victim);
      for (std::string& name : preemption->victim_names()) row.add_victims(std::move(name));
      // The victims may have left room for more than one.
      for (const NodeWithReport* node = preemption->node;
           left_over(replicas, outcome) > 0 &&
           simulation.filter(*replicas.candidate, *node, simulation.neighbours_of(*replicas.candidate)).empty();) {
        simulation.bind(*replicas.candidate, *node);
        outcome.nodes.push_back(node);
      }
    }
    if (row.victims().empty()) return;
    grounds_.at_risk = true;
    plan_.add_warnings(fmt::format("Pods of {} get in only by preempting {}.", name_of(replicas),
                                   join_some({row.victims().begin(), row.victims().end()}, 5)));
  }

  void describe(const NewWorkload& workload, std::size_t index, Placing& placed) {
    const Replicas& replicas = all_[index];
    const Rollout& rollout = rollouts_[index];
    Placing::Outcome& outcome = placed.outcomes[index];
    v1::Plan::Workload& row = *plan_.mutable_workloads(static_cast<int>(index));
    const std::string name = name_of(replicas);
    preempt(replicas, placed.simulation, outcome, row);
    row.set_placed(static_cast<int>(outcome.nodes.size() + rollout.kept.size()));
    for (const NodeWithReport* node : outcome.nodes) ++(*row.mutable_nodes())[node->name()];
    for (const StoredPod* pod : rollout.kept) ++(*row.mutable_nodes())[pod->cluster_node->name];
    if (left_over(replicas, outcome) > 0) describe_stranded(workload, index, placed, row);
    if (const auto& claims = replicas.candidate->single_node_claims; !claims.empty() && row.nodes_size() > 1) {
      grounds_.at_risk = true;
      plan_.add_warnings(fmt::format(
          "The pods of {} share the ReadWriteOnce claim {}: only those on one node would start.", name, join(claims)));
    }
    if (outcome.risk_run) {
      grounds_.at_risk = true;
      plan_.add_warnings(fmt::format("Some of {} fit only on a node {}.", name, text_of(*outcome.risk_run).brief));
    }
    if (outcome.rejecting && outcome.rejecting->rejects) {
      plan_.add_warnings(fmt::format("Without headroom-extender the scheduler may send {} to {}, a node {}.", name,
                                     outcome.rejecting->node->name(), text_of(outcome.rejecting->reason).brief));
    }
  }

  void describe_stranded(const NewWorkload& workload, std::size_t index, const Placing& placed,
                         v1::Plan::Workload& row) {
    const Replicas& replicas = all_[index];
    const Rollout& rollout = rollouts_[index];
    const Placing::Outcome& outcome = placed.outcomes[index];
    describe_obstacles(outcome, *row.mutable_obstacles());
    // A report does not say which CPUs and devices the old pods would give back.
    const bool by_managers =
        std::ssize(rollout.kept) < rollout.running() && std::ranges::any_of(outcome.refusals, [](const auto& each) {
          return std::holds_alternative<reason::Shortage>(each.first) ||
                 std::holds_alternative<reason::FewWholeCores>(each.first) ||
                 std::holds_alternative<reason::Misaligned>(each.first);
        });
    if (outcome.doubtful || by_managers)
      return caveats_.doubt(fmt::format("whether the rest of {} fit", name_of(replicas)));
    grounds_.refused = true;
    if (outcome.nodes.size() < rollout.replaced.size()) {
      row.add_evidence(fmt::format(
          "Its rollout stalls: maxUnavailable keeps {} until a new one runs. Raise it, or make room for one more.",
          count_of(std::ssize(rollout.replaced) - std::ssize(outcome.nodes), "old pod")));
    }
    if (searches_left_-- <= 0) return;
    for (std::string& each : sample_witnesses(placed.simulation, *replicas.candidate, outcome.refusals.size()))
      row.add_evidence(std::move(each));
    if (!plan_.fixes().empty() || replicas.nodes) return;
    const UnplacedPod pod{*workload.pod.object, Origin::kManifest, workload.owner, std::nullopt,
                          left_over(replicas, outcome)};
    for (v1::Fix& fix : fixes_for_placement(placed.simulation, pod)) *plan_.add_fixes() = std::move(fix);
  }

  void check_order(const Placing& placed) {
    const std::string warning = placed.packed
                                    ? "Order matters: they fit only when packed, and the scheduler spreads them."
                                    : find_stranding_order(start_, all_);
    plan_.set_order_matters(!warning.empty());
    if (!warning.empty()) plan_.add_warnings(warning);
  }

  const ClusterView& view_;
  const PlanQuery& query_;
  Caveats caveats_;
  RunningPods running_;
  QuotaLedger quotas_;
  const v1::LabelSelector everywhere_;
  FilterCache filters_;
  Simulation start_;
  std::deque<Candidate> candidates_;
  std::vector<Replicas> all_;
  std::vector<Rollout> rollouts_;
  Grounds grounds_;
  // Each of these looks at every node.
  int preemptions_left_ = 200;
  int searches_left_ = 5;
  v1::Plan plan_;
};

}  // namespace

void describe_obstacles(const Placing::Outcome& outcome, Obstacles& obstacles) {
  for (const auto& [code, message] : outcome.obstacles()) {
    v1::Plan::Obstacle& obstacle = *obstacles.Add();
    obstacle.set_code(code);
    obstacle.set_message(message);
  }
}

v1::Plan check_plan(const ClusterView& view, const std::vector<NewWorkload>& workloads, const PlanQuery& query) {
  Caveats unread;
  for (const std::string& why : view.cluster.unreadable) unread.doubt(why);
  if (!unread.doubted() && !view.cluster.has_read("pods")) unread.doubt("no pods were listed");
  if (!unread.doubted()) return Planner(view, query).run(workloads);
  v1::Plan plan;
  unread.write(plan);
  plan.set_verdict(public_verdict(conclude({.doubted = true})));
  return plan;
}

}  // namespace headroom
