#include "analysis/cluster/drain.h"

#include <algorithm>
#include <cmath>

#include "analysis/cluster/plan.h"
#include "base/text.h"
#include "base/units.h"
#include "model/requests.h"
#include "model/version.h"

namespace headroom {
namespace {

void estimate_duration(DrainPlan& plan) {
  constexpr double kPodSeconds = 30;
  constexpr std::int64_t kAssumedBytesPerSecond = 512 * kMiB;
  const Quantity limit = Quantity::parse(plan.kubevirt().spec().configuration().migrations().bandwidth_per_migration())
                             .value_or(Quantity());
  const std::int64_t speed = limit.positive() ? limit.value() : kAssumedBytesPerSecond;
  std::vector<double> slots(static_cast<std::size_t>(plan.parallel_migrations()));
  for (const Departure& departure : plan.departures) {
    if (departure.way != Departure::Way::kMigrates && departure.way != Departure::Way::kMigrating) continue;
    const auto memory = static_cast<double>(pod_requests(view_of(*departure.pod), plan.minor)[kMemory].value());
    *std::ranges::min_element(slots) += kPodSeconds + memory / static_cast<double>(speed);
  }
  const double migrating = std::ranges::max(slots);
  plan.answer.set_duration_seconds(std::ceil(std::max(migrating, plan.departures.empty() ? 0 : kPodSeconds)));
  if (migrating == 0) return;
  plan.answer.add_assumptions(fmt::format(
      "Duration: {} at a time, each taking {} to start and copying its memory once at {}/s.",
      count_of(std::ssize(slots), "migration"), format_duration(Seconds(kPodSeconds)), format_bytes(speed)));
}

}  // namespace

v1::Drain::Blocker& DrainPlan::block(const char* code, const std::string& subject, const std::string& message,
                                     const std::string& fix) {
  v1::Drain::Blocker& blocker = *answer.add_blockers();
  blocker.set_code(code);
  blocker.set_subject(subject);
  blocker.set_message(message);
  blocker.set_fix(fix);
  return blocker;
}

const internal::v1::KubeVirt& DrainPlan::kubevirt() const {
  return cluster.kubevirts().empty() ? internal::v1::KubeVirt::default_instance() : cluster.kubevirts(0);
}

int DrainPlan::parallel_migrations() const {
  const auto& limits = kubevirt().spec().configuration().migrations();
  return std::clamp(
      std::min(limits.has_parallel_outbound_migrations_per_node() ? limits.parallel_outbound_migrations_per_node() : 2,
               limits.has_parallel_migrations_per_cluster() ? limits.parallel_migrations_per_cluster() : 5),
      1, 1000);
}

Result<v1::Drain> check_drain(const internal::v1::Cluster& cluster, const DrainQuery& query) {
  DrainPlan plan{cluster, query};
  v1::Drain& answer = plan.answer;
  answer.set_node(query.node);
  *answer.mutable_unknown() = cluster.unreadable();
  answer.set_verdict(v1::Drain::UNKNOWN);
  const auto node =
      std::ranges::find_if(cluster.nodes(), [&](const v1::Node& each) { return each.metadata().name() == query.node; });
  if (node == cluster.nodes().end()) {
    if (cluster.nodes().empty() && !cluster.unreadable().empty()) return answer;
    return failure("there is no Node named {}", in_quotes(query.node));
  }
  plan.minor = kubernetes_minor(node->status().node_info().kubelet_version());

  if (cluster.pods().empty() && cluster.unreadable().empty())
    answer.add_unknown("no pods were listed, on this node or any other");
  list_departures(plan);
  apply_limit_ranges(plan);
  check_quotas(plan);
  check_budgets(plan);
  check_throttling(plan);
  place_departures(plan);

  if (!cluster.unreadable().empty()) return answer;
  if (!answer.blockers().empty()) {
    answer.set_verdict(v1::Drain::BLOCKED);
  } else if (answer.unknown().empty()) {
    answer.set_verdict(v1::Drain::COMPLETES);
    estimate_duration(plan);
  }
  return answer;
}

}  // namespace headroom
