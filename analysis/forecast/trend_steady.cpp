#include "analysis/forecast/trend_steady.h"

#include <algorithm>
#include <cmath>

namespace headroom::trend {
namespace {

constexpr double kRememberedHorizons = 24;
constexpr double kLeastGaps = 2.9;
// A window must have used this multiple of the room that is left, and gone this far below all earlier lows.
constexpr double kLeastGrowth = 0.8;
constexpr double kLeastNewGround = 1.3;
// Scatter below this share of the growth earns no further credit.
constexpr double kNegligibleScatter = 0.005;
constexpr double kRaisingStrength = 4.7;
constexpr double kHoldingStrength = 4.2;

// The least room so far, at each sample. It starts afresh after a sample that met the threshold or was about to, so
// that a leak which returns is paged on again.
std::vector<double> floors_of(Series samples, double threshold) {
  std::vector<double> floors;
  floors.reserve(samples.size());
  bool afresh = true;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double room = samples[i].available - threshold;
    floors.push_back(afresh ? room : std::min(floors.back(), room));
    afresh = room < 0 || (i > 0 && room <= 2 * (samples[i - 1].available - samples[i].available));
  }
  return floors;
}

class LineFit {
 public:
  void add(double x, double y) {
    ++count_;
    const double dx = x - mean_x_;
    const double dy = y - mean_y_;
    mean_x_ += dx / count_;
    mean_y_ += dy / count_;
    xx_ += dx * (x - mean_x_);
    xy_ += dx * (y - mean_y_);
    yy_ += dy * (y - mean_y_);
  }
  double slope() const { return xy_ / xx_; }
  // The standard deviation about the line.
  double scatter() const { return std::sqrt(std::max(yy_ - slope() * xy_, 0.0) / count_); }

 private:
  double count_ = 0;
  double mean_x_ = 0;
  double mean_y_ = 0;
  double xx_ = 0;
  double xy_ = 0;
  double yy_ = 0;
};

}  // namespace

bool is_steady_fill(Series history, const TrendQuery& query) {
  const Series samples = last_seconds(history, kRememberedHorizons * query.horizon.count());
  const std::vector<double> floors = floors_of(samples, query.threshold);
  const double room = samples.back().available - query.threshold;
  const double reach = query.horizon.count() * (query.was_steady ? kClearHorizons : 1);
  const double needed = std::pow(10, query.was_steady ? kHoldingStrength : kRaisingStrength);
  LineFit fit;
  double widest_gap = 0;
  for (std::size_t i = samples.size(); i-- > 0;) {
    const double age = samples.back().time_seconds - samples[i].time_seconds;
    if (i + 1 < samples.size())
      widest_gap = std::max(widest_gap, samples[i + 1].time_seconds - samples[i].time_seconds);
    fit.add(age, samples[i].available - query.threshold);
    if (age < std::max(kShortestWindowSeconds, kLeastGaps * widest_gap)) continue;
    const double growth = fit.slope() * age;
    if (fit.slope() * reach < room || growth < kLeastGrowth * room || floors[i] < kLeastNewGround * room) continue;
    const double straightness = 1 / (fit.scatter() / growth + kNegligibleScatter);
    if (floors[i] * straightness * straightness >= needed * room) return true;
  }
  return false;
}

}  // namespace headroom::trend
