// The ports that pods take on their node.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/pod.h"

namespace headroom {

struct HostPort {
  bool conflicts_with(const HostPort& other) const {
    return port == other.port && protocol == other.protocol &&
           (address == other.address || address.empty() || other.address.empty());
  }

  bool is_among(const std::vector<HostPort>& taken) const {
    return std::ranges::any_of(taken, [this](const HostPort& other) { return conflicts_with(other); });
  }
  bool operator==(const HostPort&) const = default;

  int port = 0;
  std::string protocol;
  std::string address;  // empty for all
};

inline std::vector<HostPort> host_ports_of(const Pod& pod) {
  std::vector<HostPort> ports;
  for (const Container& container : pod.containers) {
    for (const v1::Container::Port& each : container.spec->ports()) {
      const int port = each.host_port() == 0 && pod.spec().host_network() ? each.container_port() : each.host_port();
      if (port <= 0 || container.role == PodContainer::Role::kInit) continue;
      ports.push_back(
          {port, each.protocol().empty() ? "TCP" : each.protocol(), each.host_ip() == "0.0.0.0" ? "" : each.host_ip()});
    }
  }
  return ports;
}

}  // namespace headroom
