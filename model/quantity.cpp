#include "model/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"

namespace headroom {
namespace {

using Wide = Quantity::Wide;

constexpr Wide kNanosPerUnit = 1'000'000'000;
constexpr Wide kLargestNanos = Wide{std::numeric_limits<std::int64_t>::max()} * kNanosPerUnit;
constexpr std::array<std::string_view, 10> kDecimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

struct Scale {
  std::int64_t tens = 0;  // the power of ten that gives nanos
  int kibis = 0;          // the power of 1024
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  if (const auto* at = std::ranges::find(kDecimalSuffixes, suffix); at != kDecimalSuffixes.end()) {
    return Scale{3 * (at - kDecimalSuffixes.begin()), 0};
  }
  if (const auto* at = std::ranges::find(kBinarySuffixes, suffix); at != kBinarySuffixes.end()) {
    return Scale{9, static_cast<int>(at - kBinarySuffixes.begin())};
  }
  if ((suffix[0] != 'e' && suffix[0] != 'E') || split_whitespace(suffix).front() != suffix) return std::nullopt;
  const auto exponent = parse_int(suffix.substr(1));
  if (!exponent) return std::nullopt;
  return Scale{9 + std::clamp<std::int64_t>(*exponent, -1000, 1000), 0};
}

void multiply_digits(std::string& digits, int factor) {
  int carry = 0;
  for (std::size_t i = digits.size(); i-- > 0; carry /= 10) {
    carry += (digits[i] - '0') * factor;
    digits[i] = static_cast<char>('0' + carry % 10);
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits × 10^tens, rounded up and capped.
Wide shifted(std::string_view digits, std::int64_t tens) {
  const auto size = static_cast<std::int64_t>(digits.size());
  Wide value = 0;
  for (std::int64_t i = 0; i < size + tens; ++i) {
    value = std::min(value * 10 + (i < size ? digits[static_cast<std::size_t>(i)] - '0' : 0), kLargestNanos);
  }
  const auto dropped = static_cast<std::size_t>(std::max<std::int64_t>(size + tens, 0));
  return std::min(value + (digits.find_first_not_of('0', dropped) != std::string_view::npos ? 1 : 0), kLargestNanos);
}

Wide divide_away_from_zero(Wide value, Wide divisor) {
  return (value + (value < 0 ? 1 - divisor : divisor - 1)) / divisor;
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  constexpr std::size_t kLongestText = 64;
  text = trim(text);
  if (text.size() > kLongestText) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto [whole, fraction] = split_once(number, '.');
  std::string digits = std::string(whole).append(fraction);
  if (digits.empty() || contains(fraction, ".")) return std::nullopt;
  const auto scale = parse_suffix(text.substr(number.size()));
  if (!scale) return std::nullopt;
  for (int i = 0; i < scale->kibis; ++i) multiply_digits(digits, 1024);
  const Wide nanos = shifted(digits, scale->tens - static_cast<std::int64_t>(fraction.size()));
  return Quantity(negative ? -nanos : nanos, scale->kibis > 0);
}

Quantity Quantity::rounded() const { return {divide_away_from_zero(nanos_, 1'000'000) * 1'000'000, binary_}; }

std::int64_t Quantity::scaled(std::int64_t nanos_per_unit) const {
  constexpr Wide kMost = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::clamp(divide_away_from_zero(nanos_, nanos_per_unit), -kMost, kMost));
}

std::string Quantity::str() const {
  if (nanos_ == 0) return "0";
  const auto spell = [](Wide number, int base, const auto& suffixes) {
    std::size_t step = 0;
    for (; number % base == 0 && step + 1 < suffixes.size(); ++step) number /= base;
    return fmt::format("{}{}", number, suffixes[step]);
  };
  const Wide whole = nanos_ / kNanosPerUnit;
  if (binary_ && nanos_ % kNanosPerUnit == 0 && (whole >= 1024 || whole <= -1024)) {
    return spell(whole, 1024, kBinarySuffixes);
  }
  return spell(nanos_, 1000, kDecimalSuffixes);
}

}  // namespace headroom
