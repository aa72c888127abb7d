#include "cluster/scheduler/budgets.h"

#include "base/text.h"

namespace headroom {

int scaled_count(std::string_view text, int total, bool rounds_up) {
  const bool percent = text.ends_with('%');
  const auto number = parse_int(percent ? text.substr(0, text.size() - 1) : text).value_or(0);
  const auto bounded = std::clamp<std::int64_t>(number, 0, percent ? 100 : 1'000'000);
  return static_cast<int>(percent ? (bounded * total + (rounds_up ? 99 : 0)) / 100 : bounded);
}

void count_disruptions(Budget& budget) {
  Budget::Status& status = *budget.mutable_status();
  const int total = status.expected_pods();
  status.set_desired_healthy(budget.spec().max_unavailable().empty()
                                 ? scaled_count(budget.spec().min_available(), total)
                                 : std::max(total - scaled_count(budget.spec().max_unavailable(), total), 0));
  status.set_disruptions_allowed(std::max(status.current_healthy() - status.desired_healthy(), 0));
}

}  // namespace headroom
