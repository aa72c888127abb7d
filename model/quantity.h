// A Kubernetes quantity, exact to 10^-9.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headroom {

class Quantity {
 public:
  Quantity() = default;

  static std::optional<Quantity> parse(std::string_view text);
  static Quantity from_millis(std::int64_t millis) { return {Wide{millis} * 1'000'000, false}; }
  static Quantity from_value(std::int64_t value, bool binary = false) { return {Wide{value} * 1'000'000'000, binary}; }

  // Both round away from zero, and stop at the limits of the type.
  std::int64_t value() const { return scaled(1'000'000'000); }
  std::int64_t millis() const { return scaled(1'000'000); }
  // Up to 10^-3.
  Quantity rounded() const;
  bool positive() const { return nanos_ > 0; }
  // The canonical spelling.
  std::string str() const;

  // As upstream, a sum is spelled like its first term that is not zero.
  Quantity operator+(const Quantity& other) const { return {nanos_ + other.nanos_, sum_is_binary(other)}; }
  Quantity operator-(const Quantity& other) const { return {nanos_ - other.nanos_, sum_is_binary(other)}; }
  Quantity& operator+=(const Quantity& other) { return *this = *this + other; }
  bool operator==(const Quantity& other) const { return nanos_ == other.nanos_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return nanos_ <=> other.nanos_; }

  __extension__ using Wide = __int128;

 private:
  Quantity(Wide nanos, bool binary) : nanos_(nanos), binary_(binary) {}
  std::int64_t scaled(std::int64_t nanos_per_unit) const;
  bool sum_is_binary(const Quantity& other) const { return nanos_ == 0 ? other.binary_ : binary_; }

  Wide nanos_ = 0;
  bool binary_ = false;
};

}  // namespace headroom
