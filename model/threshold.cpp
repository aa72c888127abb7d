#include "model/threshold.h"

#include <algorithm>

#include "base/text.h"
#include "model/quantity.h"

namespace headroom {

std::optional<Threshold> Threshold::parse(std::string_view text) {
  Threshold threshold;
  text = trim(text);
  if (text.ends_with('%')) {
    const auto percent = parse_double(text.substr(0, text.size() - 1));
    if (!percent || *percent < 0 || *percent > 100) return std::nullopt;
    // The kubelet divides in single precision, which moves 15% of 100 GiB by 640 bytes.
    threshold.share_ = static_cast<float>(*percent) / 100.0F;
    return threshold;
  }
  const auto quantity = Quantity::parse(text);
  if (!quantity || *quantity < Quantity()) return std::nullopt;
  threshold.amount_ = quantity->value();
  return threshold;
}

std::int64_t Threshold::of(std::int64_t capacity) const {
  constexpr double kLargest = 9e18;
  return amount_.value_or(
      static_cast<std::int64_t>(std::min(static_cast<double>(capacity) * static_cast<double>(share_), kLargest)));
}

}  // namespace headroom
