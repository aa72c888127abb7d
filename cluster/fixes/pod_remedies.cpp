// For the filters that look at other pods, and for the namespace's bounds.
#include "base/text.h"
#include "cluster/fixes/remedies.h"
#include "model/round_amounts.h"
#include "model/selectors.h"

namespace headroom {
namespace {

constexpr std::size_t kMostMoved = 3;

// A pod can move if its controller starts it again elsewhere, it loses no data, and no budget holds it.
bool can_move(const Inquiry& inquiry, const Pod& pod) {
  const v1::OwnerReference* owner = controller_of(pod.metadata());
  const auto holds_it = [&](const internal::v1::DisruptionBudget& budget) {
    return selects(budget.spec().selector(), pod.metadata().labels()) && budget.status().disruptions_allowed() <= 0;
  };
  const auto has_unread_claim = [&](const v1::Volume& volume) {
    return !claim_name_of(*pod.object, volume).empty() && !inquiry.cluster().has_read("persistentvolumes");
  };
  return std::ranges::none_of(pod.spec().volumes(), has_unread_claim) && owner != nullptr &&
         (owner->kind() == "ReplicaSet" || owner->kind() == "StatefulSet") && !is_critical(*pod.object) &&
         pod.metadata().deletion_timestamp().empty() &&
         std::ranges::none_of(pod.spec().volumes(), &v1::Volume::has_empty_dir) &&
         std::ranges::none_of(inquiry.cluster().ns(namespace_of(pod.metadata())).budgets, holds_it);
}

std::vector<Remedy> move_away(const Inquiry& inquiry, const std::vector<Pod>& pods) {
  if (pods.empty() || pods.size() > kMostMoved ||
      !std::ranges::all_of(pods, [&](const Pod& each) { return can_move(inquiry, each); }))
    return {};
  Remedy remedy{Disruption::kOtherPods};
  std::vector<std::string> names;
  for (const Pod& pod : pods) {
    names.push_back(qualified_name(pod.metadata()));
    remedy.edits.push_back(evict_edit(pod.metadata()));
  }
  remedy.summary = fmt::format("Evict {}.", join(names, " and "));
  return {remedy};
}

// The smallest pod that frees enough alone, or else the largest ones.
std::vector<Remedy> free_up(const Inquiry& inquiry, const std::string& resource, Quantity lacking) {
  const auto amount_of = [&](const Pod& pod) { return node_charge(pod, inquiry.current().capacity.minor)[resource]; };
  std::vector<Pod> pods = inquiry.pods_here();
  std::erase_if(pods, [&](const Pod& pod) { return !can_move(inquiry, pod) || !amount_of(pod).positive(); });
  std::ranges::stable_sort(pods, {}, amount_of);
  if (const auto alone = std::ranges::lower_bound(pods, lacking, {}, amount_of); alone != pods.end())
    return move_away(inquiry, {*alone});
  std::vector<Pod> chosen;
  for (; lacking.positive() && !pods.empty(); pods.pop_back())
    lacking = lacking - amount_of(chosen.emplace_back(pods.back()));
  return lacking.positive() ? std::vector<Remedy>() : move_away(inquiry, chosen);
}

// `field` is podAffinity or podAntiAffinity.
Remedy make_preference(const Inquiry& inquiry, const std::string& field, const v1::Affinity::Pods& rules, int index,
                       std::string side_effect) {
  const std::string preferred = fmt::format("/affinity/{}/preferredDuringSchedulingIgnoredDuringExecution", field);
  const JsonValue entry{{"weight", 100}};
  JsonValue move = operation("move", preferred + "/0/podAffinityTerm");
  move["from"] = fmt::format("/affinity/{}/requiredDuringSchedulingIgnoredDuringExecution/{}", field, index);
  return inquiry.owner->remedy(
      fmt::format("Make the {} of {} to {} a preference.", field, inquiry.owner->title(),
                  describe_selector(rules.required_during_scheduling_ignored_during_execution(index).label_selector())),
      JsonValue::array({rules.preferred_during_scheduling_ignored_during_execution().empty()
                            ? operation("add", preferred, JsonValue::array({entry}))
                            : operation("add", preferred + "/0", entry),
                        move}),
      {std::move(side_effect)});
}

void append(std::vector<Remedy> more, std::vector<Remedy>& remedies) {
  std::ranges::move(more, std::back_inserter(remedies));
}

}  // namespace

std::vector<Remedy> remedies_for_port(const Inquiry& inquiry, const std::string& port) {
  const HostPort& wanted = *std::ranges::find(inquiry.candidate.filtered.ports, *parse_int(port), &HostPort::port);
  std::vector<Pod> holders = inquiry.pods_here();
  std::erase_if(holders, [&](const Pod& pod) { return !wanted.is_among(host_ports_of(pod)); });
  std::vector<Remedy> remedies = move_away(inquiry, holders);
  // On the host's network the program itself binds the port.
  if (inquiry.owner == nullptr || inquiry.owner->is_vm() || inquiry.stated->spec().host_network()) return remedies;
  HostPort free = wanted;
  while (free.is_among(inquiry.current().capacity.ports) || free.is_among(inquiry.candidate.filtered.ports))
    free.port = free.port % 65535 + 1;
  const auto& containers = inquiry.stated->spec().containers();
  for (int index = 0; index < containers.size(); ++index) {
    const auto& ports = containers[index].ports();
    const auto own = std::ranges::find(ports, wanted.port, &v1::Container::Port::host_port);
    if (own == ports.end()) continue;
    const std::string path = fmt::format("/containers/{}/ports/{}/hostPort", index, own - ports.begin());
    remedies.push_back(inquiry.owner->remedy(
        fmt::format("Change the hostPort of {} from {} to {}.", inquiry.owner->title(), port, free.port),
        JsonValue::array({operation("test", path, wanted.port), operation("replace", path, free.port)}),
        {fmt::format("Its clients have to use port {}.", free.port)}));
  }
  return remedies;
}

std::vector<Remedy> remedies_for_shortage(const Inquiry& inquiry, const std::string& resource) {
  const NodeWithReport& node = inquiry.current();
  const PodDemand& demand = inquiry.candidate.demand;
  const Quantity spare = node.parsed().allocatable[resource] - node.capacity.requested.value()[resource];
  std::vector<Remedy> remedies = free_up(inquiry, resource, demand.requests[resource] - spare);
  if (inquiry.owner != nullptr)
    append(smaller_requests(*inquiry.owner, *inquiry.stated, node.capacity, demand, resource, spare), remedies);
  if (resource != kPods) return remedies;
  const std::int64_t pods = (node.capacity.requested.value()[kPods].value() / 10 + 1) * 10;
  remedies.push_back({Disruption::kKubelet,
                      fmt::format("Raise maxPods of {} to {}.", node.name(), pods),
                      {drop_in_edit(node.name(), {{"maxPods", pods}})},
                      {"The kubelet has to restart, and the node needs an address for each pod."}});
  return remedies;
}

std::vector<Remedy> remedies_for_attach_limit(const Inquiry& inquiry, const std::string& driver) {
  for (const Pod& pod : inquiry.pods_here()) {
    const auto is_of_driver = [&](const v1::Volume& volume) {
      const auto attached =
          attachment_of(inquiry.cluster(), namespace_of(pod.metadata()), claim_name_of(*pod.object, volume));
      return attached && attached->first == driver;
    };
    if (can_move(inquiry, pod) && std::ranges::any_of(pod.spec().volumes(), is_of_driver))
      return move_away(inquiry, {pod});
  }
  return {};
}

// Each container's amounts are brought within the bounds. No request is lowered, since the pod may need it.
std::vector<Remedy> remedies_for_limit_range(const Inquiry& inquiry, const std::string& range) {
  if (inquiry.owner == nullptr || inquiry.owner->is_vm()) return {};
  for (const Container& container : inquiry.candidate.demand.pod.containers) {
    Resources next = container.wanted;
    std::vector<std::string> changes;
    const auto set = [&](ResourceList& amounts, const std::string& resource, Quantity amount) {
      if (amounts.has(resource) && amounts[resource] == amount) return;
      amounts.set(resource, amount);
      changes.push_back(
          fmt::format("a {} {} of {}", resource, &amounts == &next.limits ? "limit" : "request", amount.str()));
    };
    for (const Limits& item : inquiry.cluster().ns(inquiry.owner->ns).limits) {
      if (item.range != range || !item.of_container) continue;
      for (const auto& [resource, least] : item.min)
        set(next.requests, resource, std::max(next.requests[resource], least));
      for (const auto& [resource, most] : item.max) {
        // As for any request, a cut to less than a quarter would make it another workload.
        if (most < next.requests[resource] && next.requests[resource] <= most + most + most + most)
          set(next.requests, resource, most);
        if (next.requests[resource] <= most)
          set(next.limits, resource, next.limits.has(resource) ? std::min(next.limits[resource], most) : most);
      }
    }
    for (const auto& [resource, request] : next.requests) {
      if (next.limits.has(resource)) set(next.limits, resource, std::max(next.limits[resource], request));
    }
    if (changes.empty()) continue;
    v1::Resources resources;
    next.requests.write(*resources.mutable_requests());
    next.limits.write(*resources.mutable_limits());
    return {inquiry.owner->remedy(fmt::format("Give container {} {}.", container.name(), join(changes, " and ")),
                                  set_resources(*inquiry.stated, container.name(), resources))};
  }
  return {};
}

std::vector<Remedy> remedies_for_spread(const Inquiry& inquiry, const std::string& key) {
  if (inquiry.owner == nullptr) return {};
  const auto& rules = inquiry.stated->spec().topology_spread_constraints();
  const auto rule =
      std::ranges::find_if(rules, [&](const auto& each) { return is_required(each) && each.topology_key() == key; });
  const std::string path = fmt::format("/topologySpreadConstraints/{}", rule - rules.begin());
  JsonValue operations = JsonValue::array({operation("add", path + "/whenUnsatisfiable", "ScheduleAnyway")});
  if (rule->has_min_domains()) operations.push_back(operation("remove", path + "/minDomains"));
  return {inquiry.owner->remedy(fmt::format("Make the spread of {} over {} a preference.", inquiry.owner->title(), key),
                                operations,
                                {"Its pods may then be uneven, so that one domain's loss takes more of them."})};
}

std::vector<Remedy> remedies_for_affinity(const Inquiry& inquiry, const std::string& /*subject*/) {
  std::vector<Remedy> remedies;
  for (int index = 0; inquiry.owner != nullptr && index < attracting_terms(*inquiry.stated).size(); ++index) {
    remedies.push_back(make_preference(inquiry, "podAffinity", inquiry.stated->spec().affinity().pod_affinity(), index,
                                       "Its pods may then run apart from those that they were to be beside."));
  }
  return remedies;
}

std::vector<Remedy> remedies_for_anti_affinity(const Inquiry& inquiry, const std::string& key) {
  const std::vector<const StoredPod*> others = inquiry.repellers(key);
  std::vector<Pod> pods;
  for (const StoredPod* other : std::span(others).first(std::min(others.size(), kMostMoved + 1))) {
    if (auto pod = Pod::parse(other->object())) pods.push_back(*std::move(pod));
  }
  std::vector<Remedy> remedies = move_away(inquiry, pods);
  for (int index = 0; inquiry.owner != nullptr && index < repelling_terms(*inquiry.stated).size(); ++index) {
    if (repelling_terms(*inquiry.stated)[index].topology_key() != key) continue;
    remedies.push_back(make_preference(inquiry, "podAntiAffinity",
                                       inquiry.stated->spec().affinity().pod_anti_affinity(), index,
                                       "Its pods may then share a domain with those that they were to avoid."));
  }
  return remedies;
}

}  // namespace headroom
