// Release numbers of Kubernetes and KubeVirt.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace headroom {

inline constexpr int kAssumedKubernetesMinor = 34;

using Version = std::array<int, 3>;  // major, minor, patch

// "v1.34.3+k3s1" and its like.
inline std::optional<Version> parse_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const auto parts = split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  if (parts.size() < 2) return std::nullopt;
  Version version{};
  for (std::size_t i = 0; i < version.size() && i < parts.size(); ++i) {
    const auto number = parse_int(parts[i]);
    if (!number || *number > 100'000) return std::nullopt;
    version[i] = static_cast<int>(*number);
  }
  return version;
}

inline int kubernetes_minor(std::string_view kubelet_version) {
  const auto version = parse_version(kubelet_version);
  return version ? (*version)[1] : kAssumedKubernetesMinor;
}

}  // namespace headroom
