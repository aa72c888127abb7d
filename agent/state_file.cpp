#include "agent/state_file.h"

#include <sys/stat.h>

#include "analysis/forecast/history.h"
#include "base/document/json.h"
#include "base/file.h"
#include "base/serve/log.h"
#include "collect/capture.h"
#include "model/names.h"

namespace headroom {

Result<v1::History> decode_state(std::string_view text, const BootClock& clock) {
  const auto json = Json::parse(text);
  if (!json) return json.error();
  internal::v1::AgentState state;
  HEADROOM_TRY(json->decode(state));
  if (state.format_version() != kStateFormat) return failure("its formatVersion is not {}", kStateFormat);
  const bool same_boot = state.boot_id() == clock.boot_id;
  Seconds step = clock.boot_time - from_unix(state.boot_time());
  // An earlier boot ended before this one began, whatever its clock said.
  if (!same_boot) step = std::min<Seconds>(clock.boot_time - from_unix(state.saved_at()), 0s);
  if (std::chrono::abs(step) <= 1s) step = 0s;
  v1::History& history = *state.mutable_history();
  shift_history(history, step);
  HEADROOM_TRY(check_history(history));
  // Nobody saw whether a finding held through a long gap, nor when in it the kernel killed.
  if (!same_boot || clock.now - (from_unix(state.saved_at()) + step) > 3min) {
    history.clear_first_seen();
    history.clear_memory_events();
  }
  return std::move(history);
}

std::string encode_state(const v1::History& history, const BootClock& clock) {
  internal::v1::AgentState state;
  state.set_format_version(kStateFormat);
  state.set_boot_id(clock.boot_id);
  state.set_boot_time(unix_seconds(clock.boot_time));
  state.set_saved_at(unix_seconds(clock.now));
  *state.mutable_history() = history;
  return to_json(state, JsonStyle::kCompact) + "\n";
}

bool incidents_differ(const v1::History& before, const v1::History& now) {
  const auto told = [](v1::Incident incident) {
    incident.clear_ended();
    incident.clear_host_growth();
    return incident.SerializeAsString();
  };
  const auto killed = [](v1::OomKill kill) {
    kill.clear_last();
    kill.clear_count();
    return kill.SerializeAsString();
  };
  return !std::ranges::equal(before.incidents(), now.incidents(), {}, told, told) ||
         !std::ranges::is_permutation(before.oom_kills(), now.oom_kills(), {}, killed, killed);
}

v1::History StateFile::load(const BootClock& clock) const {
  const auto text = read_file(path_);
  if (!text && text.error().absent) return {};
  auto history = text ? decode_state(*text, clock) : text.error();
  if (history) return *std::move(history);
  const bool moved = std::rename(path_.c_str(), (path_ + ".damaged").c_str()) == 0;
  log(Level::kWarning, fmt::format("{} cannot be used ({}){}; forecasts start afresh", path_, history.error().message,
                                   moved ? ", and was set aside as state.json.damaged" : ""));
  return {};
}

void StateFile::save(const v1::History& history, const BootClock& clock) {
  const auto saved =
      guard_.run<bool>([directory = directory_, path = path_, text = encode_state(history, clock)]() -> Result<bool> {
        ::mkdir(directory.c_str(), 0700);
        HEADROOM_TRY(write_atomically(path, text));
        return true;
      });
  if (!saved && !failing_) log(Level::kWarning, "the history could not be saved: " + saved.error().message);
  failing_ = !saved;
}

}  // namespace headroom
