#include "analysis/admission/attempt.h"
#include "analysis/storage/pressure.h"
#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

void add_write_risks(const Attempt& attempt, std::int64_t writes, FitReasons& reasons) {
  const v1::StorageReport& storage = attempt.report.storage();
  if (storage.has_writable_bytes() && writes > storage.writable_bytes()) {
    reasons.push_back({"WritesCrossThreshold",
                       fmt::format("it will write {}, and nodefs can take {} before eviction begins or it is full",
                                   format_bytes(writes), format_bytes(storage.writable_bytes())),
                       fmt::format("Free {} on the node, put the disk on a persistent volume, or use another node.",
                                   format_bytes(writes - storage.writable_bytes()))});
  }
  const ResourceList limits = pod_limits(attempt.pod);
  if (limits.has(kEphemeralStorage) && writes > limits[kEphemeralStorage].value()) {
    reasons.push_back({"WritesExceedLimit",
                       fmt::format("it will write {}, past its own ephemeral-storage limit of {}", format_bytes(writes),
                                   limits[kEphemeralStorage].str()),
                       "Raise the limit above what it writes."});
  }
}

// Growth that is under way, or that sparse disks have been promised, takes the same room as the pod's writes.
void add_growth_risks(const Attempt& attempt, std::int64_t writes, FitReasons& reasons) {
  if (const v1::Signal* signal = most_urgent_disk_signal(attempt.report)) {
    reasons.push_back({finding::kDiskPressureForecast,
                       fmt::format("at the present trend {} meets its threshold within {}", signal->name(),
                                   format_duration(attempt.report.horizon_seconds())),
                       "Stop what is filling the disk first, or use another node."});
    return;
  }
  const v1::StorageReport& storage = attempt.report.storage();
  if (writes == 0 || writes > storage.writable_bytes()) return;
  for (const v1::StorageReport::Device& device : storage.devices()) {
    if (device.roles(0) != "nodefs" || writes <= storage.writable_bytes() - device.promised_bytes()) continue;
    reasons.push_back({"WritesCrossThreshold",
                       fmt::format("it will write {}; nodefs can take {}, but other pods' sparse disks can grow by {}",
                                   format_bytes(writes), format_bytes(storage.writable_bytes()),
                                   format_bytes(device.promised_bytes())),
                       "Put the disk on a persistent volume, or use another node."});
  }
}

}  // namespace

FitReasons risks(const Attempt& attempt, std::optional<std::int64_t> writes_bytes) {
  FitReasons reasons;
  if (writes_bytes) add_write_risks(attempt, *writes_bytes, reasons);
  add_growth_risks(attempt, writes_bytes.value_or(0), reasons);
  const auto& pool = attempt.node.pool;
  if (pool && pool->policy.reserved_outside_pool && !attempt.cpus.cpus.empty() && attempt.cpus.free_after.empty()) {
    reasons.push_back({"LastSharedCpu",
                       "it takes the last shared CPU: shared containers lose their cpuset, and the kubelet cannot "
                       "start again",
                       fmt::format("Ask for {} fewer, or use another node.", count_of(pool->step(), "CPU"))});
  }
  return reasons;
}

}  // namespace headroom
