// Eviction retries queue behind virt-api's client limiter. Once the wait passes the webhook's timeout no migration is
// admitted, so no VM leaves and the queue never shortens.
#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "cluster/drain/plan.h"
#include "model/pod.h"
#include "model/version.h"

namespace headroom {
namespace {

constexpr double kCallsPerEviction = 2;
constexpr double kCallsPerAttachment = 3;  // the eviction of a hotplug pod
constexpr double kRetrySeconds = 5;
constexpr double kWebhookTimeoutSeconds = 10;
constexpr double kDrainEvictionsPerSecond = 5;
constexpr double kOldQps = 5;
constexpr double kRaisedQps = 200;
constexpr Version kFirstWithRaisedQps{1, 6, 4};
constexpr const char* kRateSetting =
    "spec.configuration.apiConfiguration.restClient.rateLimiter.tokenBucketRateLimiter";

// The pods whose evictions are retried.
struct Retries {
  double calls() const { return kCallsPerEviction * vms + kCallsPerAttachment * attachments; }
  // The loop is closed: each pod's next eviction waits for the reply to its last.
  double calls_per_second(double latency_seconds) const {
    return calls() * std::min(kDrainEvictionsPerSecond / (vms + attachments), 1 / (kRetrySeconds + latency_seconds));
  }
  bool stall(double qps) const { return calls_per_second(kWebhookTimeoutSeconds) > qps; }

  double vms = 0;
  double attachments = 0;
};

std::string raise_rate(const KubeVirt& kubevirt) {
  const v1::ObjectMeta& metadata = kubevirt.object.metadata();
  if (metadata.name() == "kubevirt-kubevirt-hyperconverged" ||
      std::ranges::count(metadata.owner_references(), "HyperConverged", &v1::OwnerReference::kind) > 0) {
    return fmt::format(
        "In the HyperConverged object set spec.tuningPolicy: annotation, and annotate it with "
        R"(hco.kubevirt.io/tuningPolicy='{{"qps":{},"burst":{}}}'.)",
        kRaisedQps, 2 * kRaisedQps);
  }
  return fmt::format(
      "In the KubeVirt object set {} to {{qps: {}, burst: {}}}; it reloads live.{}", kRateSetting, kRaisedQps,
      2 * kRaisedQps,
      kubevirt.settings().has_webhook_configuration() ? " webhookConfiguration does not govern these calls." : "");
}

std::string stall_outcome(const std::optional<Version>& version) {
  if (!version || *version < Version{1, 4, 0}) return "abandoned calls stay queued, for hours";
  return *version < Version{1, 5, 0} ? "every migration times out" : "evictions time out, and kubectl gives up";
}

}  // namespace

void check_throttling(DrainPlan& plan) {
  Retries retries;
  for (const Departure& each : plan.departures) {
    if (each.migrates() || each.outcome == Departure::EvictionOutcome::kStuck) ++retries.vms;
    if (each.migrates() && each.attachment) ++retries.attachments;
  }
  if (retries.vms == 0) return;
  const auto retrying = static_cast<std::int64_t>(retries.vms);
  const KubeVirt& kubevirt = plan.cluster.kubevirt;
  const auto& configuration = kubevirt.settings();
  const std::optional<Version>& version = kubevirt.version;
  const double configured =
      configuration.api_configuration().rest_client().rate_limiter().token_bucket_rate_limiter().qps();
  if (configured <= 0 && !version) {
    const std::string what = "virt-api's client rate, since no KubeVirt object gives its version";
    return plan.caveats.add(retries.stall(kOldQps) ? Caveat::doubt(what) : Caveat::aside(what));
  }
  const double qps = configured > 0 ? configured : version < kFirstWithRaisedQps ? kOldQps : kRaisedQps;
  plan.answer.add_assumptions(fmt::format(
      "Throttling: virt-api may make {} calls a second ({}); one replica takes the load; one drain retries each VM "
      "after {} s; an eviction costs {} calls; the webhook times out after {} s.",
      qps,
      configured > 0 ? "configured"
                     : fmt::format("the default of KubeVirt v{}.{}.{}", (*version)[0], (*version)[1], (*version)[2]),
      kRetrySeconds, kCallsPerEviction, kWebhookTimeoutSeconds));

  const double most = std::floor(qps * (kRetrySeconds + kWebhookTimeoutSeconds) * retries.vms / retries.calls());
  const std::string fix = raise_rate(kubevirt);
  if (retries.stall(qps)) {
    plan.block("WebhookThrottling", qualified_name(kubevirt.object.metadata()),
               fmt::format("{} retry their evictions, and virt-api's limiter copes with {}: {}.",
                           count_of(retrying, "VM"), most, stall_outcome(version)),
               fmt::format("{} Or first migrate {} by hand.", fix,
                           count_of(retrying - static_cast<std::int64_t>(most), "VM")));
  } else if (Retries{retries.vms / 0.9, retries.attachments / 0.9}.stall(qps)) {
    plan.answer.add_warnings(fmt::format("{} are close to the {} that virt-api's limiter copes with, and may stall. {}",
                                         count_of(retrying, "VM"), most, fix));
  } else if (retries.calls_per_second(0) > qps) {
    plan.answer.add_warnings(fmt::format("Evictions will wait about {} for virt-api's limiter. {}",
                                         format_duration(Seconds(std::max(retries.calls() / qps - kRetrySeconds, 1.0))),
                                         fix));
  }
}

}  // namespace headroom
