#include "model/incident.h"

namespace headroom {

Incident Incident::of(const v1::Incident& stored) {
  const auto names = [](const auto& list) { return std::vector<std::string>(list.begin(), list.end()); };
  Incident incident{
      stored.signal(),         to_instant(stored.started()), to_instant(stored.ended()), stored.ongoing(),
      stored.culprit(),        names(stored.drivers()),      stored.outside_pods(),      names(stored.host_growth()),
      names(stored.evicted()), stored.more_evicted()};
  for (const v1::Incident::Directory& each : stored.directories()) incident.directories[each.pod()] = each.path();
  return incident;
}

v1::Incident Incident::message() const {
  v1::Incident out;
  out.set_signal(signal);
  *out.mutable_started() = to_timestamp(started);
  *out.mutable_ended() = to_timestamp(ended);
  out.set_ongoing(ongoing);
  if (!culprit.empty()) out.set_culprit(culprit);
  out.mutable_drivers()->Assign(drivers.begin(), drivers.end());
  if (outside_pods) out.set_outside_pods(true);
  out.mutable_host_growth()->Assign(host_growth.begin(), host_growth.end());
  out.mutable_evicted()->Assign(evicted.begin(), evicted.end());
  if (more_evicted > 0) out.set_more_evicted(more_evicted);
  for (const auto& [pod, path] : directories) {
    v1::Incident::Directory& each = *out.add_directories();
    each.set_pod(pod);
    each.set_path(path);
  }
  return out;
}

}  // namespace headroom
