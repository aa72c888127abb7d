#include "analysis/pressure/incidents.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr std::size_t kMostIncidents = 16;
constexpr std::size_t kMostEvicted = 32;
constexpr std::size_t kMostDirectories = 5;
constexpr Seconds kKeptFor = 30 * 24h;
// A pod's status shows its eviction only once it has stopped, and a forecast clears as soon as it has.
constexpr Seconds kLag = 3min;

bool is_of_kind(const Incident& incident, Pressure kind) {
  const auto signal = kSignalNames.parse(incident.signal);
  return signal && pressure_of(*signal) == kind;
}

void take_blame(const NodeState& node, const SignalForecast& forecast, Incident& incident) {
  if (incident.culprit.empty() && forecast.blame.kind == Blame::Kind::kPod)
    incident.culprit = forecast.blame.pods.front();
  if (incident.culprit.empty() && forecast.blame.kind == Blame::Kind::kSeveralPods && incident.drivers.empty())
    incident.drivers = forecast.blame.pods;
  for (const std::string& pod : forecast.blame.pods) {
    const auto found = forecast.blame.directories.find(pod);
    if (found != forecast.blame.directories.end() && incident.directories.size() < kMostDirectories)
      incident.directories.insert(*found);
  }
  // What seemed to be the host's growth can turn out to be a pod's.
  if (!incident.culprit.empty() || !incident.directories.empty()) {
    incident.outside_pods = false;
    incident.host_growth.clear();
    return;
  }
  if (forecast.blame.kind != Blame::Kind::kOutside) return;
  incident.outside_pods = true;
  const std::vector<OutsideGrowth> growth = outside_growth(node, forecast);
  if (!growth.empty()) incident.host_growth.clear();
  for (const OutsideGrowth& each : growth) incident.host_growth.push_back(each.what);
}

struct Evictions {
  const std::vector<std::string>& of(Pressure kind) const { return pods.at(static_cast<std::size_t>(kind)); }

  std::array<std::vector<std::string>, 3> pods;  // by kind of pressure
  std::optional<Instant> unseen_since;           // where the pods could not be listed for a while
};

// Evicted pods linger, so only one that was not evicted at the last look is news.
Evictions new_evictions(const NodeState& node, HistoryTracker& tracker) {
  if (node.gap_of(Source::kPodList)) {
    tracker.keep(Topic::kPodsListed);
    tracker.keep(Topic::kEvicted);
    tracker.since({Topic::kPodsUnlisted}, node.now());
    return {};
  }
  Evictions news{.unseen_since = tracker.first_seen({Topic::kPodsUnlisted})};
  tracker.since({Topic::kPodsListed}, node.now());
  for (const auto& listed : node.listed_pods()) {
    const v1::Pod& pod = listed->object;
    const auto kind = evicted_for(pod.status().reason(), pod.status().message());
    if (!kind) continue;
    const HistoryKey key{Topic::kEvicted, pod.metadata().uid()};
    tracker.since(key, node.now());
    if (tracker.held_before({Topic::kPodsListed}) && !tracker.held_before(key))
      news.pods.at(static_cast<std::size_t>(*kind)).push_back(qualified_name(pod.metadata()));
  }
  return news;
}

// The kubelet can meet a threshold and relieve it between two samples. Its condition lingers, and so does the last
// forecast here, which then says who it was.
const Incident& follow_suspect(const NodeState& node, const SignalForecast* due, Pressure kind,
                               HistoryTracker& tracker) {
  Incident& suspect = tracker.suspect(kind);
  if (node.now() - suspect.ended > kLag) suspect = {};
  if (due == nullptr) return suspect;
  suspect.signal = due->signal.name();
  suspect.ended = node.now();
  if (due->blame.kind != Blame::Kind::kUnknown) {
    suspect.culprit.clear();
    suspect.drivers.clear();
    suspect.directories.clear();
  }
  if (due->blame.kind == Blame::Kind::kPod || due->blame.kind == Blame::Kind::kSeveralPods) {
    suspect.outside_pods = false;
    suspect.host_growth.clear();
  }
  take_blame(node, *due, suspect);
  return suspect;
}

bool blames_another(const Incident& suspect, const Incident& incident) {
  if (!suspect.has_cause() || !incident.has_cause()) return false;
  if (!suspect.culprit.empty()) return suspect.culprit != incident.culprit;
  if (suspect.outside_pods) return !incident.outside_pods;
  return incident.drivers.empty() && std::ranges::count(suspect.drivers, incident.culprit) == 0;
}

// A condition lingers for 5 minutes, in which something else may use the room up again.
bool begins_anew(const NodeState& node, const Incident& last, const Incident& suspect, bool met, bool was_met,
                 const std::vector<std::string>& evicted) {
  if (!blames_another(suspect, last) || std::ranges::count(evicted, last.culprit) > 0) return false;
  if (met && !was_met) return true;
  const bool culprit_gone =
      !last.culprit.empty() && !node.gap_of(Source::kPodList) && node.find_pod(last.culprit) == nullptr;
  return culprit_gone && !suspect.culprit.empty() && (met || !evicted.empty());
}

void follow_kind(const NodeState& node, const std::vector<SignalForecast>& forecasts, Pressure kind,
                 const Evictions& news, std::vector<Incident>& incidents, HistoryTracker& tracker) {
  const std::vector<std::string>& evicted = news.of(kind);
  const std::vector<const SignalForecast*> alerts = alerting(forecasts, kind);
  const SignalForecast* due = alerts.empty() ? nullptr : alerts.front();
  const Incident& suspect = follow_suspect(node, due, kind, tracker);
  const bool met = due != nullptr && due->met;
  const HistoryKey met_key{Topic::kPressureMet, kPressureNames[kind]};
  if (met) tracker.since(met_key, node.now());
  const auto last =
      std::find_if(incidents.rbegin(), incidents.rend(), [&](const Incident& each) { return is_of_kind(each, kind); });
  if (last != incidents.rend()) last->ongoing = false;
  const bool has_recent = last != incidents.rend() && std::chrono::abs(node.now() - last->ended) <= kLag;
  const bool has_condition = node.node.get() != nullptr && std::ranges::count(node.node.value().pressures, kind) > 0;
  // The first victim's status can arrive before the Node's condition does.
  const bool has_first_victim = !has_recent && !evicted.empty() && !news.unseen_since;
  if (!met && !has_condition && !has_first_victim) return;

  const bool goes_on = has_recent && !begins_anew(node, *last, suspect, met, tracker.held_before(met_key), evicted);
  Incident& incident = goes_on ? *last : incidents.emplace_back(suspect);
  if (!goes_on) incident.started = node.now();
  if (incident.signal.empty())
    incident.signal = kSignalNames[kind == Pressure::kDisk   ? Signal::kNodefsBytes
                                   : kind == Pressure::kPids ? Signal::kPids
                                                             : Signal::kMemoryBytes];
  incident.ended = node.now();
  incident.ongoing = true;
  // Growth that meets no threshold says nothing of an incident whose cause is known.
  if (due != nullptr && (met || !incident.has_cause())) take_blame(node, *due, incident);
}

// To the last incident. Where several began while the pods could not be listed, nobody can tell whose they are.
void add_evicted(const NodeState& node, Pressure kind, const Evictions& news, std::vector<Incident>& incidents) {
  const Instant last_look = news.unseen_since.value_or(node.now());
  Incident* last = nullptr;
  for (Incident& each : incidents) {
    if (!is_of_kind(each, kind) || last_look - each.ended > kLag) continue;
    if (last != nullptr && news.unseen_since && each.started >= last_look) return;
    last = &each;
  }
  for (const std::string& pod : news.of(kind)) {
    if (last == nullptr) break;
    if (last->evicted.size() < kMostEvicted) {
      last->evicted.push_back(pod);
    } else {
      last->more_evicted = std::min(last->more_evicted, 1 << 30) + 1;
    }
  }
}

}  // namespace

std::vector<OutsideGrowth> outside_growth(const NodeState& node, const SignalForecast& forecast) {
  if (forecast.signal.filesystem == nullptr) return {};
  std::vector<OutsideGrowth> parts{{"images", forecast.blame.by_images},
                                   {"dead containers", forecast.blame.by_dead_containers}};
  for (const v1::DiskUsage::HostGrowth& each : node.readings().usage().host_growth()) {
    if (each.device() != forecast.signal.filesystem->device()) continue;
    const std::string where = each.pod().empty() ? each.path() : fmt::format("{} of {}", each.path(), each.pod());
    parts.push_back({path_within(each.path(), "/var/log/journal") ? "the journal" : where,
                     counts_inodes(forecast.signal.id) ? each.inodes() : each.bytes()});
  }
  std::ranges::stable_sort(parts, std::greater(), &OutsideGrowth::amount);
  const std::int64_t least = std::max(forecast.blame.loss, parts.front().amount) / 10;
  std::erase_if(parts, [&](const OutsideGrowth& each) { return each.amount <= least; });
  return parts;
}

std::string describe_incident(const Incident& incident) {
  const auto listed = [](const std::vector<std::string>& names) { return join_some(names, 5); };
  const std::string cause =
      !incident.culprit.empty() ? "driven by " + incident.culprit
      : incident.outside_pods
          ? "caused outside the pods" + (incident.host_growth.empty() ? "" : ", by " + listed(incident.host_growth))
      : !incident.drivers.empty() ? "driven by " + listed(incident.drivers) + " together"
                                  : "its cause was not seen";
  std::vector<std::string> directories;
  directories.reserve(incident.directories.size());
  for (const auto& [pod, path] : incident.directories) directories.push_back(path);
  const std::string evicted =
      incident.more_evicted > 0
          ? fmt::format("{}, the first being {}", count_of(std::ssize(incident.evicted) + incident.more_evicted, "pod"),
                        incident.evicted.empty() ? "unknown" : incident.evicted.front())
      : incident.evicted.empty() ? "nobody"
                                 : listed(incident.evicted);
  return fmt::format("{}, {} {}: {}{}; evicted {}.", format_instant(incident.started), incident.signal,
                     incident.ongoing ? "until now" : "for " + format_duration(incident.ended - incident.started),
                     cause, directories.empty() ? "" : ", in the host's " + join(directories), evicted);
}

std::vector<Incident> record_incidents(const NodeState& node, const std::vector<SignalForecast>& forecasts,
                                       HistoryTracker& tracker) {
  std::vector<Incident>& incidents = tracker.incidents();
  if (node.gap_of(Source::kAgent)) return incidents;
  const Evictions news = new_evictions(node, tracker);
  for (const Pressure kind : {Pressure::kDisk, Pressure::kPids, Pressure::kMemoryUse}) {
    follow_kind(node, forecasts, kind, news, incidents, tracker);
    add_evicted(node, kind, news, incidents);
  }
  std::erase_if(incidents, [&](const Incident& each) { return node.now() - each.ended > kKeptFor; });
  if (incidents.size() > kMostIncidents) incidents.erase(incidents.begin(), incidents.end() - kMostIncidents);
  return incidents;
}

}  // namespace headroom
