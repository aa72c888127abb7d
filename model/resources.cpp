#include "model/resources.h"

#include "base/text.h"

namespace headroom {

std::string_view lookup(const StringMap& map, std::string_view key) {
  if (map.empty()) return {};
  const auto found = map.find(std::string(key));
  return found == map.end() ? std::string_view() : found->second;
}

bool has_key(const StringMap& map, std::string_view key) { return !map.empty() && map.contains(std::string(key)); }

std::map<std::string, std::string> sorted(const StringMap& map) { return {map.begin(), map.end()}; }

bool is_hugepages(std::string_view resource) { return resource.starts_with("hugepages-"); }

bool is_extended(std::string_view resource) { return contains(resource, "/") && !contains(resource, "kubernetes.io/"); }

ResourceList::ResourceList(const StringMap& quantities) {
  for (const auto& [resource, text] : quantities) amounts_.emplace(resource, Quantity::of(text));
}

Quantity ResourceList::operator[](std::string_view resource) const {
  const auto found = amounts_.find(resource);
  return found == amounts_.end() ? Quantity() : found->second;
}

void ResourceList::add(const ResourceList& other) {
  for (const auto& [resource, amount] : other) amounts_[resource] += amount;
}

void ResourceList::raise(const ResourceList& other) {
  for (const auto& [resource, amount] : other) {
    const auto [mine, added] = amounts_.emplace(resource, amount);
    if (!added && mine->second < amount) mine->second = amount;
  }
}

}  // namespace headroom
