#include "model/resources.h"

#include <algorithm>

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

Result<Quantity> parse_amount(std::string_view field, std::string_view text) {
  if (const auto amount = Quantity::parse(text); amount >= Quantity()) return amount->rounded();
  return failure("{}: {} is not a quantity such as 500m or 2Gi", printable(field), in_quotes(text));
}

Status ResourceList::read(std::string_view field, const StringMap& quantities) {
  for (const auto& [resource, text] : quantities) {
    const auto amount = parse_amount(resource, text);
    if (!amount) return failure("{}.{}", field, amount.error().message);
    slot(resource) += *amount;
  }
  return {};
}

const Quantity* ResourceList::find(std::string_view resource) const {
  const auto found = std::ranges::lower_bound(amounts_, resource, {}, &Entry::first);
  return found != amounts_.end() && found->first == resource ? &found->second : nullptr;
}

Quantity& ResourceList::slot(std::string_view resource) {
  auto found = std::ranges::lower_bound(amounts_, resource, {}, &Entry::first);
  if (found == amounts_.end() || found->first != resource) found = amounts_.emplace(found, resource, Quantity());
  return found->second;
}

Quantity ResourceList::operator[](std::string_view resource) const {
  const Quantity* found = find(resource);
  return found == nullptr ? Quantity() : *found;
}

void ResourceList::write(StringMap& quantities) const {
  for (const auto& [resource, amount] : amounts_) quantities[resource] = amount.str();
}

void ResourceList::add(const ResourceList& other) {
  for (const auto& [resource, amount] : other) slot(resource) += amount;
}

void ResourceList::subtract(const ResourceList& other) {
  for (const auto& [resource, amount] : other) set(resource, (*this)[resource] - amount);
}

void ResourceList::raise(const ResourceList& other) {
  for (const auto& [resource, amount] : other) set(resource, std::max((*this)[resource], amount));
}

void ResourceList::fill(const ResourceList& other) {
  for (const auto& [resource, amount] : other) {
    if (!has(resource)) set(resource, amount);
  }
}

}  // namespace headroom
