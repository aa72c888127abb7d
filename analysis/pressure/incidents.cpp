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

void take_blame(const NodeState& node, const SignalForecast& forecast, v1::Incident& incident) {
  if (!incident.has_culprit() && forecast.blame.kind == Blame::Kind::kPod)
    incident.set_culprit(forecast.blame.pods.front());
  if (incident.has_culprit()) return incident.clear_outside_pods();
  if (forecast.blame.kind == Blame::Kind::kSeveralPods && incident.drivers().empty())
    incident.mutable_drivers()->Assign(forecast.blame.pods.begin(), forecast.blame.pods.end());
  if (forecast.blame.kind != Blame::Kind::kOutside) return;
  incident.set_outside_pods(true);
  const std::vector<OutsideGrowth> growth = outside_growth(node, forecast);
  if (!growth.empty()) incident.clear_host_growth();
  for (const OutsideGrowth& each : growth) incident.add_host_growth(each.what);
}

struct Evictions {
  std::map<Pressure, std::vector<std::string>> pods;
  std::optional<Instant> unseen_since;  // where the pods could not be listed for a while
};

// Evicted pods linger, so only one that was not evicted at the last look is news.
Evictions new_evictions(const NodeState& node, HistoryTracker& tracker) {
  if (node.gap_of(Source::kPodList)) {
    tracker.keep("evictions");
    tracker.keep("evicted/");
    tracker.since("unlisted", node.now());
    return {};
  }
  Evictions news{.unseen_since = tracker.first_seen("unlisted")};
  tracker.since("evictions", node.now());
  for (const auto& listed : node.listed_pods()) {
    const v1::Pod& pod = listed->object;
    const auto kind = evicted_for(pod.status().reason(), pod.status().message());
    if (!kind) continue;
    const std::string key = "evicted/" + pod.metadata().uid();
    tracker.since(key, node.now());
    if (tracker.held_before("evictions") && !tracker.held_before(key))
      news.pods[*kind].push_back(qualified_name(pod.metadata()));
  }
  return news;
}

// The kubelet can meet a threshold and relieve it between two samples. Its condition lingers, and so does the last
// forecast here, which then says who it was.
const v1::Incident& follow_suspect(const NodeState& node, const SignalForecast* due, Pressure kind,
                                   HistoryTracker& tracker) {
  v1::Incident& suspect = tracker.suspect(kPressureNames[kind]);
  if (node.now() - to_instant(suspect.ended()) > kLag) suspect.Clear();
  if (due == nullptr) return suspect;
  suspect.set_signal(due->signal.name());
  *suspect.mutable_ended() = to_timestamp(node.now());
  if (due->blame.kind != Blame::Kind::kUnknown) {
    suspect.clear_culprit();
    suspect.clear_drivers();
  }
  if (due->blame.kind == Blame::Kind::kPod || due->blame.kind == Blame::Kind::kSeveralPods) {
    suspect.clear_outside_pods();
    suspect.clear_host_growth();
  }
  take_blame(node, *due, suspect);
  return suspect;
}

bool has_cause(const v1::Incident& incident) {
  return incident.has_culprit() || incident.outside_pods() || !incident.drivers().empty();
}

bool blames_another(const v1::Incident& suspect, const v1::Incident& incident) {
  if (!has_cause(suspect) || !has_cause(incident)) return false;
  if (suspect.has_culprit()) return suspect.culprit() != incident.culprit();
  if (suspect.outside_pods()) return !incident.outside_pods();
  return incident.drivers().empty() && std::ranges::count(suspect.drivers(), incident.culprit()) == 0;
}

// A condition lingers for 5 minutes, in which something else may use the room up again.
bool begins_anew(const NodeState& node, const v1::Incident& last, const v1::Incident& suspect, bool met, bool was_met,
                 const std::vector<std::string>& evicted) {
  if (!blames_another(suspect, last) || std::ranges::count(evicted, last.culprit()) > 0) return false;
  if (met && !was_met) return true;
  const bool culprit_gone =
      last.has_culprit() && !node.gap_of(Source::kPodList) && node.find_pod(last.culprit()) == nullptr;
  return culprit_gone && suspect.has_culprit() && (met || !evicted.empty());
}

void follow_kind(const NodeState& node, const std::vector<SignalForecast>& forecasts, Pressure kind,
                 const std::vector<std::string>& evicted, std::vector<v1::Incident>& incidents,
                 HistoryTracker& tracker) {
  const std::vector<const SignalForecast*> alerts = alerting(forecasts, kind);
  const SignalForecast* due = alerts.empty() ? nullptr : alerts.front();
  const v1::Incident& suspect = follow_suspect(node, due, kind, tracker);
  const bool met = due != nullptr && due->met;
  const std::string met_key = "met/" + kPressureNames[kind];
  if (met) tracker.since(met_key, node.now());
  const auto last = std::find_if(incidents.rbegin(), incidents.rend(),
                                 [&](const v1::Incident& each) { return is_of_kind(each, kind); });
  if (last != incidents.rend()) last->set_ongoing(false);
  if (!met && (node.node.get() == nullptr || std::ranges::count(node.node.value().pressures, kind) == 0)) return;

  const bool goes_on = last != incidents.rend() && std::chrono::abs(node.now() - to_instant(last->ended())) <= kLag &&
                       !begins_anew(node, *last, suspect, met, tracker.held_before(met_key), evicted);
  v1::Incident& incident = goes_on ? *last : incidents.emplace_back(suspect);
  if (!goes_on) *incident.mutable_started() = to_timestamp(node.now());
  if (incident.signal().empty())
    incident.set_signal(kSignalNames[kind == Pressure::kDisk   ? Signal::kNodefsBytes
                                     : kind == Pressure::kPids ? Signal::kPids
                                                               : Signal::kMemoryBytes]);
  *incident.mutable_ended() = to_timestamp(node.now());
  incident.set_ongoing(true);
  // Growth that meets no threshold says nothing of an incident whose cause is known.
  if (due != nullptr && (met || !has_cause(incident))) take_blame(node, *due, incident);
}

// To the last incident. Where several began while the pods could not be listed, nobody can tell whose they are.
void add_evicted(const NodeState& node, Pressure kind, const Evictions& news, std::vector<v1::Incident>& incidents) {
  const Instant last_look = news.unseen_since.value_or(node.now());
  v1::Incident* last = nullptr;
  for (v1::Incident& each : incidents) {
    if (!is_of_kind(each, kind) || last_look - to_instant(each.ended()) > kLag) continue;
    if (last != nullptr && news.unseen_since && to_instant(each.started()) >= last_look) return;
    last = &each;
  }
  for (const std::string& pod : news.pods.at(kind)) {
    if (last != nullptr && last->evicted_size() < kMostEvicted) last->add_evicted(pod);
  }
}

}  // namespace

std::vector<OutsideGrowth> outside_growth(const NodeState& node, const SignalForecast& forecast) {
  if (forecast.signal.filesystem == nullptr) return {};
  std::vector<OutsideGrowth> parts{{"images", forecast.blame.by_images},
                                   {"dead containers", forecast.blame.by_dead_containers}};
  for (const v1::DiskUsage::HostGrowth& each : node.readings().usage().host_growth()) {
    if (each.device() != forecast.signal.filesystem->device()) continue;
    parts.push_back({path_within(each.path(), "/var/log/journal") ? "the journal" : each.path(),
                     counts_inodes(forecast.signal.id) ? each.inodes() : each.bytes()});
  }
  std::ranges::stable_sort(parts, std::greater(), &OutsideGrowth::amount);
  const std::int64_t least = std::max(forecast.blame.loss, parts.front().amount) / 10;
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

std::vector<v1::Incident> record_incidents(const NodeState& node, const std::vector<SignalForecast>& forecasts,
                                           HistoryTracker& tracker) {
  const auto& past = node.readings().history().incidents();
  std::vector<v1::Incident> incidents(past.begin(), past.end());
  if (node.gap_of(Source::kAgent)) return incidents;
  Evictions news = new_evictions(node, tracker);
  for (const Pressure kind : {Pressure::kDisk, Pressure::kPids, Pressure::kMemoryUse}) {
    follow_kind(node, forecasts, kind, news.pods[kind], incidents, tracker);
    add_evicted(node, kind, news, incidents);
  }
  std::erase_if(incidents, [&](const v1::Incident& each) { return node.now() - to_instant(each.ended()) > kKeptFor; });
  if (incidents.size() > kMostIncidents) incidents.erase(incidents.begin(), incidents.end() - kMostIncidents);
  tracker.keep_incidents(incidents);
  return incidents;
}

}  // namespace headroom
