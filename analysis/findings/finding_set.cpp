// Runs the catalogue's rules, and files what they find.
#include <map>
#include <set>

#include "analysis/findings/catalogue.h"

namespace headroom {
namespace {

bool silences(const v1::Silence& silence, const TrackedFinding& tracked) {
  const std::string_view pod = silence.pod();
  const bool pod_matches = pod.ends_with('*')
                               ? !tracked.pod.empty() && tracked.pod.starts_with(pod.substr(0, pod.size() - 1))
                               : pod == tracked.pod;
  return (silence.id().empty() || silence.id() == tracked.kind->id) && (pod.empty() || pod_matches);
}

TrackedFinding track_finding(Finding finding, const FindingKind& kind, const NodeState& node, HistoryTracker& tracker) {
  TrackedFinding tracked{std::move(finding), &kind};
  Instant seen = node.now();
  for (const Source source : kind.needs) seen = std::min(seen, node.read_at(source));
  const HistoryKey key = finding_key(kind.id, tracked.identity.empty() ? tracked.pod : tracked.identity);
  tracked.settled = tracker.lasted(key, seen, kind.settle.value_or(node.settle_time()));
  if (!node.gap_of(Source::kAgent)) tracked.since = tracker.since(key, seen);
  tracked.silenced =
      std::ranges::any_of(node.readings().silences(), [&](const auto& each) { return silences(each, tracked); });
  return tracked;
}

// What the rules behind one condition could not tell.
struct Doubts {
  std::vector<Gap> gaps;
  bool unsettled = false;
};

std::string message_of(const std::vector<const TrackedFinding*>& findings) {
  std::map<std::string, std::vector<std::string>> pods;
  for (const TrackedFinding* each : findings) pods[each->brief].push_back(each->pod);
  std::vector<std::string> sentences;
  sentences.reserve(pods.size());
  for (const auto& [brief, names] : pods) {
    sentences.push_back(names.front().empty() ? brief : fmt::format("{}: {}.", brief, join_some(names, 10)));
  }
  return join(sentences, " ");
}

ConditionState judge_condition(const ConditionKind& kind, const FindingSet& finding_set, Doubts doubts,
                               Seconds horizon) {
  using Status = ConditionState::Status;
  std::vector<const TrackedFinding*> holding;
  for (const TrackedFinding& each : finding_set.findings) {
    if (each.kind->condition != &kind) continue;
    if (each.settled) holding.push_back(&each);
    doubts.unsettled = doubts.unsettled || !each.settled;
  }
  if (!holding.empty()) {
    const TrackedFinding& first = *holding.front();
    return {&kind, Status::kTrue, first.reason.empty() ? std::string(first.kind->id) : first.reason,
            message_of(holding), std::ranges::all_of(holding, &TrackedFinding::silenced)};
  }
  std::set<std::string> failed;
  for (const Gap& gap : doubts.gaps) {
    if (gap.failed) failed.insert(kSourceNames[gap.source]);
  }
  if (!failed.empty()) {
    return {&kind, Status::kUnknown, "SourceFailed",
            fmt::format("Could not read: {}.", join({failed.begin(), failed.end()}))};
  }
  if (!doubts.gaps.empty())
    return {&kind, Status::kUnknown, kind.unknown_reason, "Not known: " + doubts.gaps[0].text() + "."};
  if (doubts.unsettled) return {&kind, Status::kSettling, "Settling", "A finding has not lasted long enough yet."};
  return {&kind, Status::kFalse, kind.false_reason,
          fmt::format(fmt::runtime(kind.false_message), format_duration(horizon))};
}

// A line for each source that failed, and one for each way to supply those that were left out.
std::vector<std::string> describe_unchecked(
    const NodeState& node, const std::map<Source, std::pair<Gap, std::vector<std::string>>>& unchecked) {
  std::vector<std::string> lines;
  std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>> by_supply;
  const bool has_agent = !node.gap_of(Source::kAgent);
  for (const auto& [source, lack] : unchecked) {
    const auto& [gap, ids] = lack;
    if (gap.failed || has_agent) {
      lines.push_back(fmt::format("{}, without {}", join_some(ids, 3), gap.in_words()));
      continue;
    }
    const bool is_directory = node.readings().origin() == v1::Snapshot::NODE_DIRECTORY;
    auto& [sources, all_ids] = by_supply[how_to_supply(is_directory ? source : Source::kAgent)];
    if (source != Source::kAgent) sources.push_back(source_in_words(source));
    all_ids.insert(all_ids.end(), ids.begin(), ids.end());
  }
  if (!has_agent) {
    auto& [sources, ids] = by_supply[how_to_supply(Source::kAgent)];
    sources.push_back(source_in_words(Source::kAgent));
    ids.insert(ids.begin(), "trends");
  }
  for (const auto& [supply, lack] : by_supply)
    lines.push_back(fmt::format("{}, without {}: {}", join_some(lack.second, 3), join(lack.first), supply));
  return lines;
}

}  // namespace

FindingSet collect_findings(const Assessment& facts, HistoryTracker& tracker) {
  const NodeState& node = facts.node;
  FindingSet finding_set;
  std::map<const ConditionKind*, Doubts> doubts;
  std::map<Source, std::pair<Gap, std::vector<std::string>>> unchecked;
  for (const FindingKind& kind : finding_kinds()) {
    Findings result = kind.rule(facts);
    for (Finding& each : result.found)
      finding_set.findings.push_back(track_finding(std::move(each), kind, node, tracker));
    std::vector<Gap> gaps;
    for (const Source source : kind.needs) {
      if (auto gap = node.gap_of(source)) gaps.push_back(*std::move(gap));
    }
    if (result.gap && gaps.empty()) gaps.push_back(*result.gap);
    // Each is counted under the first source that it lacks.
    if (!gaps.empty())
      unchecked.try_emplace(gaps[0].source, gaps[0], std::vector<std::string>())
          .first->second.second.emplace_back(kind.id);
    Doubts& own = doubts[kind.condition];
    own.gaps.insert(own.gaps.end(), gaps.begin(), gaps.end());
    own.unsettled = own.unsettled || result.unsettled;
  }
  std::ranges::stable_sort(finding_set.findings, std::greater(), &TrackedFinding::severity);
  finding_set.not_checked = describe_unchecked(node, unchecked);
  for (const ConditionKind& kind : condition_kinds()) {
    finding_set.conditions.push_back(judge_condition(kind, finding_set, doubts[&kind], node.horizon()));
  }
  return finding_set;
}

}  // namespace headroom
