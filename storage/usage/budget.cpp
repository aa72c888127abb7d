#include "storage/usage/budget.h"

#include <cmath>
#include <utility>

namespace headroom {
namespace {

constexpr double kMinBurstWork = 10'000;
constexpr double kUsualDriftHalfLifeSeconds = 120;
constexpr double kUnusualDriftFactor = 4;
constexpr double kDriftSlackSeconds = 2;  // writers come in bursts

// Moves both toward zero by what they have in common.
void cancel_common_part(std::int64_t& drift, std::int64_t& found) {
  const std::int64_t common = std::clamp(found, std::min<std::int64_t>(drift, 0), std::max<std::int64_t>(drift, 0));
  drift -= common;
  found -= common;
}

double magnitude_of(std::int64_t value) { return std::abs(static_cast<double>(value)); }

}  // namespace

void SearchPacer::advance(double seconds, const Limits& limits) {
  limits_ = limits;
  drift_seconds_ += seconds;
  bucket_.refill(seconds, limits.routine_work_per_second + limits.extra_work_per_second,
                 std::max(kMinBurstWork, limits.burst_passes * static_cast<double>(pass_work_)));
}

void SearchPacer::explain(DiskAmount found) {
  for (DiskAmount* drift : {running_ ? &sought_ : &drift_, running_ ? &drift_ : &sought_}) {
    cancel_common_part(drift->bytes, found.bytes);
    cancel_common_part(drift->inodes, found.inodes);
  }
}

SearchPacer::Rate SearchPacer::usual_drift_per_second() const {
  const double fade = std::exp2(-drift_seconds_ / kUsualDriftHalfLifeSeconds);
  return {.bytes = fade * std::max(earlier_rate_.bytes, magnitude_of(sought_.bytes) / sought_seconds_),
          .inodes = fade * std::max(earlier_rate_.inodes, magnitude_of(sought_.inodes) / sought_seconds_)};
}

bool SearchPacer::routine_due(double min_seconds) const {
  return affordable() && drift_seconds_ >= min_seconds &&
         drift_seconds_ * limits_.routine_work_per_second >= static_cast<double>(pass_work_);
}

bool SearchPacer::due() const {
  if (drift_ == DiskAmount{} || !affordable()) return false;
  const Rate usual = usual_drift_per_second();
  const double seconds = kUnusualDriftFactor * (drift_seconds_ + kDriftSlackSeconds);
  return magnitude_of(drift_.bytes) > usual.bytes * seconds || magnitude_of(drift_.inodes) > usual.inodes * seconds ||
         routine_due(0);
}

void SearchPacer::begin() {
  earlier_rate_ = usual_drift_per_second();
  sought_ = std::exchange(drift_, {});
  sought_seconds_ = std::max(1.0, std::exchange(drift_seconds_, 0));
  running_work_ = 0;
  running_ = true;
}

void SearchPacer::spend(std::int64_t work) {
  running_work_ += work;
  bucket_.spend(work);
}

void SearchPacer::finish() {
  pass_work_ = running_work_;
  running_ = false;
}

}  // namespace headroom
