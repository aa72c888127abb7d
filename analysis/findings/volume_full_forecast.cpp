#include "analysis/findings/own_limit.h"

namespace headroom {

Findings volume_full_forecast(const Assessment& facts) {
  Findings result;
  for (const FillingVolume& each : facts.volumes) {
    const v1::Filesystem& space = each.volume->filesystem();
    const std::string left =
        each.of_inodes ? fmt::format("{} of its {} free", space.inodes_free(), count_of(space.inodes(), "inode"))
                       : fmt::format("{} of its {} free", format_bytes(space.available_bytes()),
                                     format_bytes(space.capacity_bytes()));
    keep_worst({.pod = each.pod->name,
                .cause = each.full ? "Full" : "Growing",
                .message = fmt::format("The persistent volume {} has {}. {} The kubelet does not watch it.",
                                       each.volume->name(), left,
                                       each.full ? "It is as good as full, so writes to it fail or soon will."
                                                 : describe_pace(each.trend, each.of_inodes ? "inode" : "")),
                .evidence = {fmt::format("it is {}, mounted at {}", space.device(), space.path())},
                .fix = "Delete data from the volume, or expand its PersistentVolumeClaim."},
               result);
  }
  return result;
}

}  // namespace headroom
