#include "model/vm.h"

#include <algorithm>

#include "model/cpu_set.h"

namespace headroom {
namespace {

Status read_optional_amount(std::string_view field, const std::string& text, Quantity& amount) {
  return text.empty() ? Status() : parse_amount(field, text).to(amount);
}

}  // namespace

void KubeVirt::configure(internal::v1::KubeVirt source) {
  object = std::move(source);
  version = parse_version(object.status().observed_kube_virt_version());
  // An image that is pinned by digest may have no version of its own.
  if (!version) version = parse_version(object.status().operator_version());
}

bool KubeVirt::has_gate(std::string_view gate, bool by_default) const {
  const auto& developer = settings().developer_configuration();
  return std::ranges::count(developer.feature_gates(), gate) > 0 ||
         (by_default && std::ranges::count(developer.disabled_feature_gates(), gate) == 0);
}

Result<Vm> Vm::parse(Object source) {
  Vm vm{std::move(source)};
  const Object::Domain& domain = vm.domain();
  HEADROOM_TRY(vm.requests.read("domain.resources.requests", domain.resources().requests()));
  HEADROOM_TRY(vm.limits.read("domain.resources.limits", domain.resources().limits()));
  if (vm.limits.has(kCpu) && !vm.requests[kCpu].positive()) vm.requests.set(kCpu, vm.limits[kCpu]);
  if (domain.memory().has_hugepages())
    HEADROOM_TRY(parse_amount("domain.memory.hugepages.pageSize", domain.memory().hugepages().page_size()));
  vm.guest_memory = (vm.requests[kMemory].positive() ? vm.requests : vm.limits)[kMemory];
  HEADROOM_TRY(read_optional_amount("domain.memory.guest", domain.memory().guest(), vm.guest_memory));
  HEADROOM_TRY(read_optional_amount("reservedOverhead.addedOverhead",
                                    domain.memory().reserved_overhead().added_overhead(), vm.added_overhead));
  for (const Object::Volume& volume : vm.spec().volumes()) {
    Quantity size;
    HEADROOM_TRY(read_optional_amount("emptyDisk.capacity", volume.empty_disk().capacity(), size));
    vm.empty_disks += size;
  }
  const std::array counts{domain.cpu().cores(), domain.cpu().sockets(), domain.cpu().threads()};
  if (std::ranges::max(counts) == 0)
    vm.vcpus = std::max<std::int64_t>((vm.limits.has(kCpu) ? vm.limits : vm.requests)[kCpu].value(), 1);
  for (const std::uint32_t count : counts) {
    vm.vcpus *= std::max(count, 1U);
    if (vm.vcpus > CpuSet::kMaxCpus) return failure("domain.cpu: more than {} vCPUs", CpuSet::kMaxCpus);
  }
  return vm;
}

std::string_view Vm::migrating_to() const {
  const Object::Migration& migration = object.status().migration_state();
  return migration.completed() || migration.failed() ? std::string_view() : migration.target_node();
}

}  // namespace headroom
