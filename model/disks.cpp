#include "model/disks.h"

#include "model/names.h"

namespace headroom {

DiskNeed::DiskNeed(const Pod& pod, const ResourceList& requests)
    : request(std::min(requests[kEphemeralStorage].value(), kMostDiskBytes)),
      to_volume(std::ranges::any_of(pod.spec().volumes(), [](const v1::Volume& each) {
        return each.has_empty_dir() && each.empty_dir().medium().empty();
      })) {
  const std::string_view declared = lookup(pod.metadata().annotations(), kWritesAnnotation);
  if (declared.empty()) return;
  if (const auto amount = parse_amount("", declared)) will_write(amount->value());
}

// Any pod can promise more than a disk holds. That must not close the node to those that hardly write.
std::int64_t DiskRoom::room() const {
  const std::int64_t left = std::max<std::int64_t>(writable - (requested - written), 0);
  const std::int64_t negligible = std::min(left, writable / 1000);
  return std::max(left - (promised.get() != nullptr ? promised.value() : 0), negligible);
}

void Disks::charge(const DiskNeed& need, std::int64_t bytes) {
  const DiskRoom* own = of(need).get();
  if (own == nullptr) return;
  for (DiskRoom* disk : {volumes.get(), layers.get()}) {
    if (disk != nullptr && disk->name == own->name)
      disk->requested = std::min(disk->requested + bytes, 1024 * kMostDiskBytes);
  }
}

}  // namespace headroom
