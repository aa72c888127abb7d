#include "analysis/pressure/incidents.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr std::size_t kMostIncidents = 16;
constexpr int kMostEvicted = 32;
constexpr Seconds kKeptFor = 30 * 24h;
// A pod's status shows its eviction only once it has stopped, and a forecast clears as soon as it has.
constexpr Seconds kLag = 3min;

bool is_of_kind(const v1::Incident& incident, Pressure kind) {
  const auto signal = kSignalNames.parse(incident.signal());
  return signal && pressure_of(*signal) == kind;
}

void take_blame(const NodeState& node, const Outlook& outlook, v1::Incident& incident) {
  if (!incident.has_culprit() && outlook.blame.kind == Blame::Kind::kPod)
    incident.set_culprit(outlook.blame.pods.front());
  if (incident.has_culprit()) return incident.clear_outside_pods();
  if (outlook.blame.kind == Blame::Kind::kSeveralPods && incident.drivers().empty())
    incident.mutable_drivers()->Assign(outlook.blame.pods.begin(), outlook.blame.pods.end());
  if (outlook.blame.kind != Blame::Kind::kOutside) return;
  incident.set_outside_pods(true);
  const std::vector<OutsideGrowth> growth = outside_growth(node, outlook);
  if (!growth.empty()) incident.clear_host_growth();
  for (const OutsideGrowth& each : growth) incident.add_host_growth(each.what);
}

// The kubelet can meet a threshold and relieve it between two samples. Its condition lingers, and so does the last
// forecast here, which then says who it was.
void follow_kind(const NodeState& node, const std::vector<Outlook>& outlooks, Pressure kind,
                 std::vector<v1::Incident>& incidents, Recall& recall) {
  const auto age = [&](const v1::Incident& each) { return node.now() - to_instant(each.ended()); };
  const std::vector<const Outlook*> due = alerting(outlooks, kind);
  v1::Incident& suspect = recall.suspect(kPressureNames[kind]);
  if (age(suspect) > kLag) suspect.Clear();
  if (!due.empty()) {
    suspect.set_signal(due.front()->signal.name());
    *suspect.mutable_ended() = to_timestamp(node.now());
    if (due.front()->blame.kind != Blame::Kind::kUnknown) suspect.clear_culprit();
    take_blame(node, *due.front(), suspect);
  }
  const bool pressed = (!due.empty() && due.front()->met) ||
                       (node.node.get() != nullptr && std::ranges::count(node.node.get()->pressures, kind) > 0);
  const auto last = std::find_if(incidents.rbegin(), incidents.rend(),
                                 [&](const v1::Incident& each) { return is_of_kind(each, kind); });
  if (last != incidents.rend()) last->set_ongoing(false);
  if (!pressed) return;
  const bool goes_on = last != incidents.rend() && age(*last) <= kLag;
  v1::Incident& incident = goes_on ? *last : incidents.emplace_back(suspect);
  if (!goes_on) *incident.mutable_started() = to_timestamp(node.now());
  if (incident.signal().empty())
    incident.set_signal(kSignalNames[kind == Pressure::kDisk   ? Signal::kNodefsBytes
                                     : kind == Pressure::kPids ? Signal::kPids
                                                               : Signal::kMemoryBytes]);
  *incident.mutable_ended() = to_timestamp(node.now());
  incident.set_ongoing(true);
  if (!due.empty()) take_blame(node, *due.front(), incident);
}

void add_evicted(const NodeState& node, std::vector<v1::Incident>& incidents, Recall& recall) {
  if (node.lacks(Source::kPodList)) return;
  // Evicted pods linger, so only one that was not evicted at the last look is news.
  const bool looked_before = recall.held_before("evictions");
  recall.since("evictions", node.now());
  for (const v1::Pod& pod : node.snapshot.pods().items()) {
    const auto kind = evicted_for(pod.status().reason(), pod.status().message());
    if (!kind) continue;
    const std::string key = "evicted/" + pod.metadata().uid();
    recall.since(key, node.now());
    const auto last = std::find_if(incidents.rbegin(), incidents.rend(),
                                   [&](const v1::Incident& each) { return is_of_kind(each, *kind); });
    if (!looked_before || recall.held_before(key) || last == incidents.rend() ||
        node.now() - to_instant(last->ended()) > kLag)
      continue;
    if (last->evicted_size() < kMostEvicted) last->add_evicted(qualified_name(pod.metadata()));
  }
}

}  // namespace

std::vector<OutsideGrowth> outside_growth(const NodeState& node, const Outlook& outlook) {
  if (outlook.signal.filesystem == nullptr) return {};
  std::vector<OutsideGrowth> parts{{"images", outlook.blame.by_images},
                                   {"dead containers", outlook.blame.by_dead_containers}};
  for (const v1::DiskUsage::HostGrowth& each : node.snapshot.usage().host_growth()) {
    if (each.device() != outlook.signal.filesystem->device()) continue;
    parts.push_back({path_within(each.path(), "/var/log/journal") ? "the journal" : each.path(),
                     counts_inodes(outlook.signal.id) ? each.inodes() : each.bytes()});
  }
  std::ranges::stable_sort(parts, std::greater(), &OutsideGrowth::amount);
  const std::int64_t least = std::max(outlook.blame.loss, parts.front().amount) / 10;
  std::erase_if(parts, [&](const OutsideGrowth& each) { return each.amount <= least; });
  return parts;
}

std::string describe_incident(const v1::Incident& incident) {
  const auto listed = [](const auto& names) { return join_some({names.begin(), names.end()}, 5); };
  const std::string cause =
      incident.has_culprit() ? "driven by " + incident.culprit()
      : incident.outside_pods()
          ? "caused outside the pods" + (incident.host_growth().empty() ? "" : ", by " + listed(incident.host_growth()))
      : !incident.drivers().empty() ? "driven by " + listed(incident.drivers()) + " together"
                                    : "its cause was not seen";
  return fmt::format("{}, {} {}: {}; evicted {}.", format_instant(to_instant(incident.started())), incident.signal(),
                     incident.ongoing()
                         ? "until now"
                         : "for " + format_duration(to_instant(incident.ended()) - to_instant(incident.started())),
                     cause, incident.evicted().empty() ? "nobody" : listed(incident.evicted()));
}

std::vector<v1::Incident> record_incidents(const NodeState& node, const std::vector<Outlook>& outlooks,
                                           Recall& recall) {
  const auto& past = node.snapshot.history().incidents();
  std::vector<v1::Incident> incidents(past.begin(), past.end());
  if (node.lacks(Source::kAgent)) return incidents;
  for (const Pressure kind : {Pressure::kDisk, Pressure::kPids, Pressure::kMemoryUse})
    follow_kind(node, outlooks, kind, incidents, recall);
  add_evicted(node, incidents, recall);
  std::erase_if(incidents, [&](const v1::Incident& each) { return node.now() - to_instant(each.ended()) > kKeptFor; });
  if (incidents.size() > kMostIncidents) incidents.erase(incidents.begin(), incidents.end() - kMostIncidents);
  recall.keep_incidents(incidents);
  return incidents;
}

}  // namespace headroom
