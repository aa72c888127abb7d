#include "analysis/findings/own_limit.h"

namespace headroom {
namespace {

constexpr Seconds kWarmUp = 10min;

// Of that container, or else of the pod's youngest.
std::optional<Instant> started_at(const PodState& pod, const std::string& container) {
  std::optional<Instant> started = parse_instant(pod.metadata().creation_timestamp());
  for (const Container& each : pod.containers) {
    if (each.running() && (container.empty() || each.name() == container))
      started = std::max(started, parse_instant(each.status->state().running().started_at()));
  }
  return started;
}

}  // namespace

void weigh_heading(const NodeState& node, const PodState& pod, const OwnOutlook& outlook, Finding& finding) {
  const auto started = started_at(pod, finding.container);
  const Seconds age = started ? std::max<Seconds>(node.now() - *started, 0s) : outlook.followed_for;
  if (outlook.met_limit_before) {
    finding.message += " Its workload has met that limit before.";
  } else if (age < kWarmUp) {
    finding.own_severity = v1::Finding::INFO;
    finding.message +=
        fmt::format(" It started {} ago, so this may be a warm-up that ends in time.", format_duration(age));
  }
}

void keep_worst(Finding finding, Findings& all) {
  const auto earlier = std::ranges::find(all.found, finding.pod, &Finding::pod);
  if (earlier == all.found.end()) {
    all.found.push_back(std::move(finding));
  } else if (earlier->own_severity == v1::Finding::INFO && finding.own_severity != v1::Finding::INFO) {
    *earlier = std::move(finding);
  }
}

}  // namespace headroom
