// The words by which Kubernetes and Headroom's own formats spell an enumeration.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace headroom {

// In the enumeration's order.
template <class Enum, std::size_t kCount>
struct Spellings {
  std::string operator[](Enum value) const { return std::string(words[static_cast<std::size_t>(value)]); }

  std::optional<Enum> parse(std::string_view word) const {
    const auto found = std::ranges::find(words, word);
    return found == words.end() ? std::nullopt : std::optional(static_cast<Enum>(found - words.begin()));
  }

  std::array<std::string_view, kCount> words;
};

}  // namespace headroom
