#include "analysis/timeline.h"

namespace headroom {
namespace {

constexpr std::size_t kMostEpisodes = 64;
constexpr std::size_t kMostOfOneKind = 16;
constexpr Seconds kEpisodesKeptFor = 30 * 24h;
// A finding that comes back this soon goes on with its episode, so that one that flaps does not push others out.
constexpr Seconds kSameEpisodeWithin = 10min;

// The oldest that has ended goes first, and one kind of finding cannot crowd the others out.
void trim_timeline(std::vector<v1::Episode>& timeline, Instant now) {
  std::erase_if(timeline, [&](const v1::Episode& each) {
    return each.has_ended() && now - to_instant(each.ended()) > kEpisodesKeptFor;
  });
  while (timeline.size() > kMostEpisodes) {
    timeline.erase(std::ranges::min_element(timeline, {}, [&](const v1::Episode& each) {
      return std::pair(std::cmp_less_equal(std::ranges::count(timeline, each.id(), &v1::Episode::id), kMostOfOneKind),
                       !each.has_ended());
    }));
  }
}

}  // namespace

std::vector<v1::Episode> record_timeline(const NodeState& node, const FindingSet& finding_set,
                                         HistoryTracker& tracker) {
  if (node.gap_of(Source::kAgent)) return {};
  const auto& earlier = node.readings().history().timeline();
  std::vector<v1::Episode> timeline(earlier.begin(), earlier.end());
  for (v1::Episode& each : timeline) {
    if (!each.has_ended()) *each.mutable_ended() = to_timestamp(node.now());
  }
  std::map<const FindingKind*, std::size_t> raised;
  for (const TrackedFinding& finding : finding_set.findings) {
    if (!finding.settled || finding.silenced || finding.severity() < v1::Finding::WARNING ||
        ++raised[finding.kind] > kMostOfOneKind)
      continue;
    auto episode = std::ranges::find_if(timeline, [&](const v1::Episode& each) {
      return each.id() == finding.kind->id && each.pod() == finding.pod &&
             (!each.has_ended() || node.now() - to_instant(each.ended()) < kSameEpisodeWithin);
    });
    if (episode == timeline.end()) {
      episode = timeline.emplace(episode);
      episode->set_id(std::string(finding.kind->id));
      if (!finding.pod.empty()) episode->set_pod(finding.pod);
      *episode->mutable_started() = to_timestamp(node.now());
    }
    const bool critical = finding.severity() == v1::Finding::CRITICAL;
    if (episode->message().empty() || (critical && !episode->critical()))
      episode->set_message(shorten(finding.message, 300));
    episode->set_critical(episode->critical() || critical);
    episode->clear_ended();
  }
  trim_timeline(timeline, node.now());
  tracker.timeline().Assign(timeline.begin(), timeline.end());
  return timeline;
}

}  // namespace headroom
