// Amounts of resources by name, and lookups in protobuf's maps.
#pragma once

#include <google/protobuf/map.h>

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/quantity.h"

namespace headroom {

using StringMap = google::protobuf::Map<std::string, std::string>;

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kEphemeralStorage = "ephemeral-storage";
inline constexpr std::string_view kPods = "pods";

// Empty if the key is missing.
std::string_view lookup(const StringMap& map, std::string_view key);
bool has_key(const StringMap& map, std::string_view key);
// Protobuf's maps have no order of their own.
std::map<std::string, std::string> sorted(const StringMap& map);

bool is_hugepages(std::string_view resource);
bool is_extended(std::string_view resource);

// Not negative, and rounded up to 10^-3, as the API server stores resources. The error names `field`.
Result<Quantity> parse_amount(std::string_view field, std::string_view text);

class ResourceList {
 public:
  // Adds the quantities of `field`, which the error names.
  Status read(std::string_view field, const StringMap& quantities);

  // Zero if the resource is missing.
  Quantity operator[](std::string_view resource) const;
  bool has(std::string_view resource) const { return find(resource) != nullptr; }
  bool empty() const { return amounts_.empty(); }
  void set(std::string_view resource, Quantity amount) { slot(resource) = amount; }
  void add(const ResourceList& other);
  void subtract(const ResourceList& other);
  // Raises each amount to the other's.
  void raise(const ResourceList& other);
  // Takes the other's amount of each resource that is missing here.
  void fill(const ResourceList& other);

  void write(StringMap& quantities) const;

  // By name.
  auto begin() const { return amounts_.begin(); }
  auto end() const { return amounts_.end(); }

 private:
  using Entry = std::pair<std::string, Quantity>;

  const Quantity* find(std::string_view resource) const;
  Quantity& slot(std::string_view resource);

  std::vector<Entry> amounts_;
};

}  // namespace headroom
