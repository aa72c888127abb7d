#include "storage/usage/budget.h"

#include <cmath>
#include <utility>

namespace headroom {
namespace {

constexpr double kMinBurstWork = 10'000;
constexpr double kMinHalfLifeSeconds = 120;
constexpr double kUnusualDriftFactor = 4;
constexpr double kDriftBytesPerInode = 64 << 10;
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
  step_drift_bytes_ = 0;
  bucket_.refill(seconds, limits.routine_work_per_second + limits.extra_work_per_second,
                 std::max(kMinBurstWork, limits.burst_passes * static_cast<double>(pass_work_)));
}

void SearchPacer::explain(DiskAmount found) {
  for (DiskAmount* drift : {running_ ? &sought_ : &drift_, running_ ? &drift_ : &sought_}) {
    cancel_common_part(drift->bytes, found.bytes);
    cancel_common_part(drift->inodes, found.inodes);
  }
}

SearchPacer::UsualDrift SearchPacer::usual_drift() const {
  // Forgetting brings on the next pass, so the dearer the pass, the longer the memory.
  const double refill_seconds =
      static_cast<double>(pass_work_) / (limits_.routine_work_per_second + limits_.extra_work_per_second);
  const double fade = std::exp2(-drift_seconds_ / std::max(kMinHalfLifeSeconds, 2 * refill_seconds));
  const double bytes = magnitude_of(sought_.bytes);
  // Short-lived files cancel out over a pass, so where bytes drift, some drift in inodes is taken for granted.
  const double inodes = std::max(magnitude_of(sought_.inodes), bytes / kDriftBytesPerInode);
  return {.bytes_per_second = fade * std::max(earlier_.bytes_per_second, bytes / sought_seconds_),
          .inodes_per_second = fade * std::max(earlier_.inodes_per_second, inodes / sought_seconds_),
          .burst_bytes = fade * std::max(earlier_.burst_bytes, std::min(bytes, magnitude_of(sought_burst_bytes_)))};
}

bool SearchPacer::drift_is_unusual() const {
  const UsualDrift usual = usual_drift();
  const double seconds = drift_seconds_ + kDriftSlackSeconds;
  const double bytes = magnitude_of(drift_.bytes);
  // A writer that starts long after the last pass stands out in one step well before it does in the sum.
  const double burst_bytes = std::min(bytes, magnitude_of(step_drift_bytes_));
  return bytes > kUnusualDriftFactor * usual.bytes_per_second * seconds ||
         magnitude_of(drift_.inodes) > kUnusualDriftFactor * usual.inodes_per_second * seconds ||
         burst_bytes > kUnusualDriftFactor * std::max(usual.burst_bytes, usual.bytes_per_second * kDriftSlackSeconds);
}

bool SearchPacer::routine_due(double min_seconds) const {
  return affordable() && drift_seconds_ >= min_seconds &&
         drift_seconds_ * limits_.routine_work_per_second >= static_cast<double>(pass_work_);
}

bool SearchPacer::due() const {
  return drift_ != DiskAmount{} && affordable() && (routine_due(0) || drift_is_unusual());
}

void SearchPacer::begin() {
  earlier_ = usual_drift();
  sought_burst_bytes_ = step_drift_bytes_;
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
