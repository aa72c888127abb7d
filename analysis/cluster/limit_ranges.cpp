// What LimitRanges do to a migration's target pod. Running pods are never revisited, so it can differ from its source.
#include "analysis/cluster/plan.h"
#include "base/text.h"
#include "model/pod.h"
#include "model/requests.h"

namespace headroom {
namespace {

using RangeItem = internal::v1::LimitRange::Item;

// The API server completes a stored range in this order; one that was typed into a file may not be complete.
void fill_from_range(const RangeItem& item, v1::Resources& resources) {
  for (const StringMap* defaults : {&item.default_limit(), &item.max()}) {
    resources.mutable_limits()->insert(defaults->begin(), defaults->end());
  }
  for (const StringMap* defaults : {&item.default_request(), &item.default_limit(), &item.max(), &item.min()}) {
    resources.mutable_requests()->insert(defaults->begin(), defaults->end());
  }
}

struct Breach {
  std::string resource;
  std::string text;
};

std::optional<Breach> find_breach(const RangeItem& item, const ResourceList& requests, const ResourceList& limits) {
  for (const auto& [resource, least] : amounts_of(item.min())) {
    if (requests[resource] < least)
      return Breach{resource, fmt::format("a {} request below the minimum of {}", resource, least.str())};
  }
  for (const auto& [resource, most] : amounts_of(item.max())) {
    if (!limits.has(resource)) return Breach{resource, fmt::format("no {} limit, which a maximum demands", resource)};
    if (std::max(requests[resource], limits[resource]) > most)
      return Breach{resource, fmt::format("more {} than the maximum of {}", resource, most.str())};
  }
  for (const auto& [resource, ratio] : amounts_of(item.max_limit_request_ratio())) {
    const Quantity::Wide allowed = Quantity::Wide{requests[resource].millis()} * ratio.millis();
    if (limits[resource].positive() && Quantity::Wide{limits[resource].millis()} * 1000 <= allowed) continue;
    return Breach{resource, fmt::format("a {} limit that is not within {} times its request", resource, ratio.str())};
  }
  for (const auto& [resource, limit] : limits) {
    if (item.type() != "Container" || requests[resource] <= limit) continue;
    return Breach{resource, fmt::format("a {} request above its default limit of {}", resource, limit.str())};
  }
  return std::nullopt;
}

std::optional<Breach> breach_of_pod(const RangeItem& item, const v1::Pod& pod, int minor) {
  if (item.type() == "Pod") {
    v1::Pod bare = pod;
    bare.mutable_spec()->clear_overhead();
    return find_breach(item, pod_requests(view_of(bare), minor), pod_limits(view_of(bare)));
  }
  if (item.type() != "Container") return std::nullopt;
  for (const PodContainer& container : containers_of(pod)) {
    const v1::Resources& resources = container.spec->resources();
    if (auto breach = find_breach(item, amounts_of(resources.requests()), amounts_of(resources.limits())))
      return breach;
  }
  return std::nullopt;
}

template <class Visit>
void for_each_range_item(const DrainPlan& plan, const v1::Pod& pod, Visit visit) {
  for (const internal::v1::LimitRange& range : plan.cluster.limit_ranges()) {
    if (namespace_of(range.metadata()) != namespace_of(pod.metadata())) continue;
    for (const RangeItem& item : range.spec().limits()) visit(qualified_name(range.metadata()), item);
  }
}

struct RangeRefusal {
  std::string text;
  std::vector<std::string> vms;
};

}  // namespace

void apply_limit_ranges(DrainPlan& plan) {
  std::map<std::pair<std::string, std::string>, RangeRefusal> refused;  // by range and resource
  for (Departure& departure : plan.departures) {
    v1::PodSpec& spec = *departure.successor.mutable_spec();
    for_each_range_item(plan, *departure.pod, [&](const std::string&, const RangeItem& item) {
      if (item.type() != "Container") return;
      for (v1::Container& each : *spec.mutable_init_containers()) fill_from_range(item, *each.mutable_resources());
      for (v1::Container& each : *spec.mutable_containers()) fill_from_range(item, *each.mutable_resources());
    });
    if (departure.way != Departure::Way::kMigrates || departure.target_waits) continue;
    for_each_range_item(plan, *departure.pod, [&](const std::string& range, const RangeItem& item) {
      const auto breach = breach_of_pod(item, departure.successor, plan.minor);
      if (!breach) return;
      RangeRefusal& refusal = refused[{range, breach->resource}];
      refusal.text = breach->text;
      refusal.vms.push_back(qualified_name(departure.vm->metadata()));
    });
  }
  for (const auto& [key, refusal] : refused) {
    plan.block("QuotaExceeded", key.first,
               fmt::format("This LimitRange refuses the target pod of {}: it has {}.", join_some(refusal.vms, 3),
                           refusal.text),
               "Relax the LimitRange for the length of the drain.")
        .set_resource(key.second);
  }
}

}  // namespace headroom
