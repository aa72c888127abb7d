#include "analysis/findings/rule.h"

namespace headroom {

Findings no_disk_threshold(const Assessment& facts) {
  if (facts.capacity.disks.volumes.get() == nullptr) return {};
  const v1::Filesystem& nodefs = *find_filesystem(facts.node.readings(), v1::Filesystem::NODEFS);
  if (byte_line(facts.signals, nodefs.device())) return {};
  return {{{
      .message = "No eviction threshold guards the bytes of nodefs: pods can fill it to the last block.",
      .evidence = {fmt::format("neither evictionHard nor evictionSoft sets one for {}, the device of {}",
                               nodefs.device(), nodefs.path())},
      .fix = "Add `nodefs.available: 10%` to evictionHard. Naming any signal there drops the defaults of all the "
             "others, unless mergeDefaultEvictionSettings is true (1.33 and later).",
  }}};
}

}  // namespace headroom
