#include "analysis/findings/rule.h"

namespace headroom {

Findings hidden_disk_usage(const Assessment& facts) {
  constexpr double kRealShareOfRoom = 0.1;
  Findings result;
  if (!facts.node.readings().usage().deleted_files_known())
    result.gap = Gap{Source::kUsage, "deleted files that are still open were not looked for"};
  for (const HiddenFiles& each : facts.hidden_files) {
    if (result.found.empty() || result.found.back().pod != each.pod->name) {
      result.found.push_back(
          {.pod = each.pod->name,
           .message = fmt::format("The pod holds {} in deleted files. The kubelet counts only {} for it, so under disk "
                                  "pressure it may evict others first.",
                                  format_bytes(sum_usage(*each.pod, {UsageItem::DELETED}).bytes),
                                  format_bytes(sum_usage(*each.pod, kCountedKinds).bytes)),
           .fix = "Make the process close or reopen the file, or restart its container. Storage limits do not see "
                  "such files.",
           .own_severity = v1::Finding::INFO});
    }
    Finding& finding = result.found.back();
    const UsageItem& item = *each.item;
    finding.evidence.push_back(
        fmt::format("{} in {} on {}, which is {:.0f}% of its room; the largest is {}, held by "
                    "process {}",
                    format_bytes(item.bytes()), count_of(item.inodes(), "deleted file"), item.device(),
                    100 * each.share_of_room, item.name(), item.pid()));
    if (each.bytes_per_second) {
      finding.evidence.push_back(
          fmt::format("they grow by {}/s", format_bytes(std::llround(std::min(*each.bytes_per_second, 1e18)))));
    }
    if (each.bytes_per_second || each.share_of_room >= kRealShareOfRoom) finding.own_severity = v1::Finding::WARNING;
  }
  return result;
}

}  // namespace headroom
