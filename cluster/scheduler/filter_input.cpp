#include "cluster/scheduler/filter_input.h"

#include "base/document/stable_bytes.h"
#include "base/text.h"

namespace headroom {

std::string FilterInput::key() const {
  // The binding stops compiling when the struct gains a member, which the key would otherwise forget.
  const auto& [object, amounts, claimed, host_ports, declared, affinities, zones, volumes] = *this;
  std::string key = fmt::format("{}|{}|{}|", stable_bytes(object), join(claimed), join(declared));
  for (const auto& [resource, amount] : amounts) key += fmt::format("{}={} ", resource, amount.str());
  for (const HostPort& port : host_ports) key += fmt::format("{}:{}/{} ", port.address, port.port, port.protocol);
  for (const auto& [source, selector] : affinities) key += "a" + stable_bytes(*selector);
  for (const auto& [source, selector] : zones) key += "z" + stable_bytes(*selector);
  for (const auto& [driver, volume] : volumes) key += fmt::format("{} {} ", driver, volume);
  return key;
}

}  // namespace headroom
