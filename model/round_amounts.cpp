#include "model/round_amounts.h"

#include "base/units.h"

namespace headroom {
namespace {

std::int64_t step_for(std::int64_t amount, std::int64_t unit, std::int64_t whole) {
  if (amount >= 8 * whole) return whole;
  if (amount >= whole) return unit * 100;
  return amount >= 100 * unit ? 10 * unit : unit;
}

Quantity rounded_to_step(std::string_view resource, Quantity amount, bool up) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 60;
  const bool bytes = is_in_bytes(resource);
  if ((!bytes && resource != kCpu) || is_hugepages(resource)) return amount;
  const std::int64_t exact = std::min(bytes ? amount.value() : amount.millis(), kLargest);
  const std::int64_t whole = bytes ? kGiB : 1000;
  const std::int64_t step = exact % whole == 0 ? whole : step_for(exact, bytes ? kMiB : 1, whole);
  const std::int64_t round = (exact + (up ? step - 1 : 0)) / step * step;
  return bytes ? Quantity::from_value(round, true) : Quantity::from_millis(round);
}

}  // namespace

bool is_in_bytes(std::string_view resource) {
  return resource == kMemory || resource == kEphemeralStorage || is_hugepages(resource);
}

Quantity round_down(std::string_view resource, Quantity amount) { return rounded_to_step(resource, amount, false); }

Quantity round_up(std::string_view resource, Quantity amount) { return rounded_to_step(resource, amount, true); }

std::string describe_amount(std::string_view resource, Quantity amount) {
  constexpr std::size_t kShort = 6;
  const std::string text = amount.str();
  return !is_in_bytes(resource) || text.size() <= kShort ? text : format_bytes(amount.value());
}

}  // namespace headroom
