#include "analysis/findings/rule.h"

namespace headroom {

std::string describe_pace(const Trend& trend, std::string_view unit) {
  const auto whole = [](double amount) { return std::llround(std::clamp(amount, 0.0, 1e18)); };
  const double rate = trend.consumption_per_second.value_or(0);
  return fmt::format("At this pace, {}, the remaining {} will be used up in about {}.",
                     unit.empty() ? format_bytes(whole(rate)) + "/s"
                     : rate >= 10 ? count_of(whole(rate), unit) + " a second"
                                  : count_of(whole(60 * rate), unit) + " a minute",
                     unit.empty() ? format_bytes(whole(trend.room)) : count_of(whole(trend.room), unit),
                     format_duration(trend.time_left.value_or(0s)));
}

}  // namespace headroom
