#include "publish/counted_pods.h"

namespace headroom {

CountedPods::CountedPods(const v1::NodeSummary& report)
    : marks_pods_(report.has_admission()),
      marks_writers_(marks_pods_ && report.storage().has_promised_bytes()),
      placed_(unpack_marks(report.counted_pods())),
      writers_(unpack_marks(report.counted_writers())),
      tells_written_(report.storage().has_requests_written_bytes()) {
  const v1::NodeSummary::Storage& storage = report.storage();
  if (storage.has_layer_requests_written_bytes()) written_to_imagefs_ = storage.layer_requests_written_bytes();
  if (tells_written_) {
    written_to_nodefs_ = storage.requests_written_bytes();
  } else if (storage.has_corrected_allocatable_bytes()) {
    written_to_nodefs_ = std::max<std::int64_t>(storage.corrected_allocatable_bytes() - storage.writable_bytes(), 0);
  }
}

void CountedPods::charge_disks(Disks& disks, std::span<const Footprint> pods) const {
  const auto written_to = [this](const DiskRoom& disk) {
    return disk.name == "nodefs" ? written_to_nodefs_ : written_to_imagefs_;
  };
  const auto has_written_nothing = [this](const Footprint& pod) { return pod.pending && !tells_written_; };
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
