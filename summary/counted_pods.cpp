#include "summary/counted_pods.h"

namespace headroom {

CountedPods::CountedPods(const v1::NodeSummary& report)
    : marks_writers_(report.storage().has_promised_bytes()),
      placed_(unpack_marks(report.counted_pods())),
      writers_(unpack_marks(report.counted_writers())) {
  const v1::NodeSummary::Storage& storage = report.storage();
  if (storage.has_promised_bytes()) written_to_nodefs_ = storage.requests_written_bytes();
  if (storage.has_layer_promised_bytes()) written_to_imagefs_ = storage.layer_requests_written_bytes();
}

void CountedPods::charge_disks(Disks& disks, std::span<const Footprint> pods) const {
  const auto written_to = [this](const DiskRoom& disk) {
    return disk.name == "nodefs" ? written_to_nodefs_ : written_to_imagefs_;
  };
  const auto has_written_nothing = [this](const Footprint& pod) { return pod.pending && !written_to_nodefs_; };
  for (const Footprint& pod : pods) {
    const DiskRoom* disk = disks.of(pod.disk).get();
    if (disk != nullptr && written_to(*disk) && !has_written_nothing(pod))
      disks.charge(pod.disk, pod.disk.request_beyond_writes());
  }
  for (DiskRoom* disk : {disks.volumes.get(), disks.layers.get()}) {
    if (disk != nullptr) disk->written = std::min(written_to(*disk).value_or(0), disk->requested);
  }
  for (const Footprint& pod : pods) {
    if (has_written_nothing(pod)) disks.charge(pod.disk, pod.disk.request_beyond_writes());
    if (!has_measured(pod)) disks.charge(pod.disk, pod.disk.writes.value_or(0));
  }
}

}  // namespace headroom
