#include "analysis/accounts.h"

#include "base/text.h"
#include "base/units.h"
#include "model/round_amounts.h"

namespace headroom {
namespace {

std::int64_t in_account_units(std::string_view resource, Quantity amount) {
  return resource == kCpu ? amount.millis() : amount.value();
}

// What the settings keep of it, by their names.
std::vector<std::pair<std::string, Quantity>> settings_deductions(const KubeletPolicy& policy,
                                                                  const std::string& resource, Quantity capacity) {
  if (resource == kCpu && !policy.reserved_cpus.empty()) return {{"reservedSystemCPUs", policy.reserved[kCpu]}};
  std::vector<std::pair<std::string, Quantity>> kept{
      {"kubeReserved", policy.kube_reserved[resource]},
      {"systemReserved", policy.reserved[resource] - policy.kube_reserved[resource]}};
  const auto& hard = policy.rule(resource == kMemory ? Signal::kMemoryBytes : Signal::kNodefsBytes).hard;
  if (hard && (resource == kMemory || resource == kEphemeralStorage))
    kept.emplace_back("evictionHard", Quantity::from_value(hard->of(capacity.value())));
  return kept;
}

v1::ResourceAccount account_of(const AccountSources& sources, const std::string& resource) {
  const Quantity allocatable = sources.allocatable[resource];
  const Quantity capacity = std::max(sources.capacity[resource], allocatable);
  v1::ResourceAccount account;
  account.set_name(resource);
  account.set_capacity(in_account_units(resource, capacity));
  account.set_allocatable(in_account_units(resource, allocatable));
  Quantity unexplained = capacity - allocatable;
  const auto deduct = [&](const std::string& reason, Quantity amount) {
    if (!amount.positive() || amount > unexplained) return;
    unexplained = unexplained - amount;
    account.add_deductions()->set_reason(reason);
    account.mutable_deductions()->rbegin()->set_amount(in_account_units(resource, amount));
  };
  for (const auto& [name, amount] : sources.capacity) {
    if (resource == kMemory && is_hugepages(name)) deduct(name, amount);
  }
  if (sources.policy != nullptr) {
    const auto kept = settings_deductions(*sources.policy, resource, capacity);
    Quantity total;
    for (const auto& [reason, amount] : kept) total += amount;
    // Settings that give another figure than the Node's are not those in effect.
    const bool in_effect = total == unexplained;
    for (const auto& [reason, amount] : kept) deduct(reason, in_effect ? amount : Quantity());
  }
  deduct(is_extended(resource) ? "unhealthy" : "reserved", unexplained);
  if (sources.used.has(resource)) account.set_used(in_account_units(resource, sources.used[resource]));
  if (sources.requested == nullptr) return account;
  account.set_requested(in_account_units(resource, (*sources.requested)[resource]));
  account.set_left(in_account_units(resource, allocatable - (*sources.requested)[resource]));
  return account;
}

}  // namespace

std::string describe_account_amount(std::string_view resource, std::int64_t amount) {
  return resource == kCpu        ? format_millis(amount)
         : is_in_bytes(resource) ? format_bytes(amount)
                                 : std::to_string(amount);
}

std::vector<v1::ResourceAccount> account_resources(const AccountSources& sources) {
  constexpr std::array kFirst{kCpu, kMemory, kEphemeralStorage, kPods};
  std::vector<v1::ResourceAccount> accounts;
  for (const std::string_view resource : kFirst) {
    if (sources.allocatable.has(resource)) accounts.push_back(account_of(sources, std::string(resource)));
  }
  for (const auto& [resource, amount] : sources.allocatable) {
    if (std::ranges::count(kFirst, resource) == 0 && (amount.positive() || sources.capacity[resource].positive()))
      accounts.push_back(account_of(sources, resource));
  }
  return accounts;
}

std::string outweighing_deductions(const Node& node, const ResourceList& requested, const std::string& resource,
                                   Quantity needed) {
  const Quantity lacking = needed + requested[resource] - node.allocatable[resource];
  Quantity idle;
  for (const auto& [name, amount] : node.allocatable) {
    if (resource == kMemory && is_hugepages(name)) idle += amount - requested[name];
  }
  if (idle.positive() && idle >= lacking)
    return fmt::format("{} of the node's memory lies in huge pages that no pod requests: shrink that pool.",
                       describe_amount(kMemory, idle));
  const v1::ResourceAccount account = account_of({node.capacity, node.allocatable}, resource);
  const Quantity kept = node.capacity[resource] - node.allocatable[resource];
  if (kept <= requested[resource] || kept < lacking) return "";
  std::vector<std::string> parts;
  for (const v1::ResourceAccount::Deduction& each : account.deductions())
    parts.push_back(fmt::format("{} {}", describe_account_amount(resource, each.amount()), each.reason()));
  return fmt::format("The node keeps more of its {} of {} from pods than they request: {}.",
                     describe_amount(resource, node.capacity[resource]), resource, join(parts));
}

}  // namespace headroom
