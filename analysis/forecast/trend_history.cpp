// Keeps a series in time order and of bounded size: dense near the present, sparse in the past.
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "analysis/forecast/trend.h"

namespace headroom {
namespace {

// Enough to judge a horizon of several days.
constexpr double kMaxAgeSeconds = 30 * 86400;
// Stands in for the time that passed during a clock step when the series has no interval of its own yet.
constexpr double kDefaultIntervalSeconds = 10;

// After the clock steps back the readings are still good and only their labels are wrong, so the history moves with
// the clock. Dropping it instead would silence an alarm in the middle of an incident.
void move_before(std::vector<Sample>& history, double time_seconds) {
  const double last = history.back().time_seconds;
  const double interval =
      history.size() > 1 ? last - history[history.size() - 2].time_seconds : kDefaultIntervalSeconds;
  for (Sample& sample : history) sample.time_seconds = (sample.time_seconds - last) + (time_seconds - interval);
}

// The sample that leaves the smallest hole for its age. Spacing thus grows in proportion to age, and every window that
// ends now is resolved about equally well, whatever the sampling rate.
std::size_t least_needed(const std::vector<Sample>& history) {
  const double now = history.back().time_seconds;
  if (now - history[1].time_seconds > kMaxAgeSeconds) return 0;
  std::size_t choice = 1;
  double smallest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 1; i + 1 < history.size(); ++i) {
    const double hole = history[i + 1].time_seconds - history[i - 1].time_seconds;
    const double age = now - history[i].time_seconds;
    if (hole < smallest * age) {
      smallest = hole / age;
      choice = i;
    }
  }
  return choice;
}

}  // namespace

void append_sample(std::vector<Sample>& history, Sample sample, std::size_t most_samples) {
  if (!std::isfinite(sample.time_seconds) || !std::isfinite(sample.available)) return;
  if (!history.empty() && sample.time_seconds < history.back().time_seconds) move_before(history, sample.time_seconds);
  while (!history.empty() && history.back().time_seconds >= sample.time_seconds) history.pop_back();
  history.push_back(sample);
  while (history.size() > most_samples) {
    history.erase(history.begin() + static_cast<std::ptrdiff_t>(least_needed(history)));
  }
}

}  // namespace headroom
