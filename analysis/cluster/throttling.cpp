// Eviction retries queue behind virt-api's client limiter. Once the wait passes the webhook's timeout no migration is
// admitted, so no VM leaves and the queue never shortens.
#include <algorithm>
#include <cmath>

#include "analysis/cluster/plan.h"
#include "base/units.h"
#include "model/pod.h"
#include "model/version.h"

namespace headroom {
namespace {

constexpr double kCallsPerEviction = 2;
constexpr double kRetrySeconds = 5;
constexpr double kWebhookTimeoutSeconds = 10;
constexpr double kDrainEvictionsPerSecond = 5;
constexpr double kOldQps = 5;
constexpr double kRaisedQps = 200;
constexpr Version kFirstWithRaisedQps{1, 6, 4};
constexpr const char* kRateSetting =
    "spec.configuration.apiConfiguration.restClient.rateLimiter.tokenBucketRateLimiter";

// The loop is closed: each VM's next eviction waits for the reply to its last.
double calls_per_second(double vms, double latency_seconds) {
  return kCallsPerEviction * std::min(kDrainEvictionsPerSecond, vms / (kRetrySeconds + latency_seconds));
}

bool stalls(double vms, double qps) { return calls_per_second(vms, kWebhookTimeoutSeconds) > qps; }

std::string stall_outcome(const std::optional<Version>& version) {
  if (!version || *version < Version{1, 4, 0}) return "abandoned calls stay queued, for hours";
  return *version < Version{1, 5, 0} ? "every migration times out" : "evictions time out, and kubectl gives up";
}

}  // namespace

void check_throttling(DrainPlan& plan) {
  using Way = Departure::Way;
  const auto retrying = std::ranges::count_if(plan.departures, [](const Departure& each) {
    return each.way == Way::kMigrates || each.way == Way::kMigrating || each.way == Way::kStuck;
  });
  if (retrying == 0) return;
  const auto vms = static_cast<double>(retrying);
  const auto& configuration = plan.kubevirt().spec().configuration();
  const std::string& release = plan.kubevirt().status().observed_kube_virt_version();
  const auto version = parse_version(release);
  const double configured =
      configuration.api_configuration().rest_client().rate_limiter().token_bucket_rate_limiter().qps();
  if (configured <= 0 && !version) {
    const std::string what = "virt-api's client rate, since no KubeVirt object gives its version";
    stalls(vms, kOldQps) ? plan.answer.add_unknown(what) : plan.answer.add_not_checked(what);
    return;
  }
  const double qps = configured > 0 ? configured : version < kFirstWithRaisedQps ? kOldQps : kRaisedQps;
  plan.answer.add_assumptions(fmt::format(
      "Throttling: virt-api may make {} calls a second ({}); one replica takes the load; one drain retries each VM "
      "after {} s; an eviction costs {} calls; the webhook times out after {} s.",
      qps, configured > 0 ? "configured" : "the default of KubeVirt " + release, kRetrySeconds, kCallsPerEviction,
      kWebhookTimeoutSeconds));

  const double most = std::floor(qps * (kRetrySeconds + kWebhookTimeoutSeconds) / kCallsPerEviction);
  std::string fix = fmt::format("In the KubeVirt object set {} to {{qps: {}, burst: {}}}; it reloads live.",
                                kRateSetting, kRaisedQps, 2 * kRaisedQps);
  if (configuration.has_webhook_configuration()) fix += " webhookConfiguration does not govern these calls.";
  if (stalls(vms, qps)) {
    plan.block("WebhookThrottling", qualified_name(plan.kubevirt().metadata()),
               fmt::format("{} retry their evictions, and virt-api's limiter copes with {}: {}.",
                           count_of(retrying, "VM"), most, stall_outcome(version)),
               fmt::format("{} Or first migrate {} by hand.", fix,
                           count_of(retrying - static_cast<std::int64_t>(most), "VM")));
  } else if (stalls(vms / 0.9, qps)) {
    plan.answer.add_warnings(fmt::format("{} are close to the {} that virt-api's limiter copes with, and may stall. {}",
                                         count_of(retrying, "VM"), most, fix));
  } else if (calls_per_second(vms, 0) > qps) {
    plan.answer.add_warnings(
        fmt::format("Evictions will wait about {} for virt-api's limiter. {}",
                    format_duration(Seconds(std::max(kCallsPerEviction * vms / qps - kRetrySeconds, 1.0))), fix));
  }
}

}  // namespace headroom
