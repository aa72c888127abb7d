#include "model/vm.h"

#include <algorithm>

#include "model/cpu_set.h"

namespace headroom {
namespace {

Status read_optional_amount(std::string_view field, const std::string& text, Quantity& amount) {
  return text.empty() ? Status() : parse_amount(field, text).to(amount);
}

}  // namespace

// An image that is pinned by digest may have no version of its own.
KubeVirt::KubeVirt(internal::v1::KubeVirt source)
    : object(std::move(source)), version(parse_version(object.status().observed_kube_virt_version())) {
  if (!version) version = parse_version(object.status().operator_version());
}

Result<Vm> Vm::parse(Object source) {
  Vm vm{std::move(source)};
  const Object::Domain& domain = vm.domain();
  HEADROOM_TRY(vm.requests.read("domain.resources.requests", domain.resources().requests()));
  HEADROOM_TRY(vm.limits.read("domain.resources.limits", domain.resources().limits()));
  vm.requests.fill(vm.limits);
  vm.guest_memory = vm.requests[kMemory];
  HEADROOM_TRY(read_optional_amount("domain.memory.guest", domain.memory().guest(), vm.guest_memory));
  HEADROOM_TRY(
      read_optional_amount("memory.guestCurrent", vm.object.status().memory().guest_current(), vm.plugged_memory));
  if (domain.memory().has_hugepages())
    HEADROOM_TRY(parse_amount("domain.memory.hugepages.pageSize", domain.memory().hugepages().page_size()));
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
