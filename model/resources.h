// Amounts of resources by name, and lookups in protobuf's maps.
#pragma once

#include <google/protobuf/map.h>

#include <map>
#include <string>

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

class ResourceList {
 public:
  ResourceList() = default;
  explicit ResourceList(const StringMap& quantities);

  // Zero if the resource is missing.
  Quantity operator[](std::string_view resource) const;
  bool has(std::string_view resource) const { return amounts_.contains(resource); }
  void set(std::string_view resource, Quantity amount) { amounts_[std::string(resource)] = amount; }
  void add(const ResourceList& other);
  // Raises each amount to the other's.
  void raise(const ResourceList& other);

  auto begin() const { return amounts_.begin(); }
  auto end() const { return amounts_.end(); }

 private:
  std::map<std::string, Quantity, std::less<>> amounts_;
};

}  // namespace headroom
