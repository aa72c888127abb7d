// The history that outlives a restart.
#pragma once

#include <string>

#include "base/guard.h"
#include "base/instant.h"
#include "headroom/internal/v1/files.pb.h"

namespace headroom {

struct BootClock {
  std::string boot_id;
  Instant boot_time;  // the wall clock minus the time since boot: it changes only when the clock is stepped
  Instant now;
};

// Pure. Times are moved by any step that the clock has taken since the save.
Result<v1::History> decode_state(std::string_view text, const BootClock& clock);
std::string encode_state(const v1::History& history, const BootClock& clock);
// In more than how long they have lasted, how often a kill has repeated, and what grows fastest on the host. Pure.
bool incidents_differ(const v1::History& before, const v1::History& now);

class StateFile {
 public:
  explicit StateFile(const std::string& directory) : directory_(directory), path_(directory + "/state.json") {}

  // A damaged file is set aside with a warning, and the history starts empty.
  v1::History load(const BootClock& clock) const;
  // A failure is logged once, and leaves the last file as it was.
  void save(const v1::History& history, const BootClock& clock);

 private:
  std::string directory_;
  std::string path_;
  HangGuard guard_{1500ms};  // it must not hold up the end
  bool failing_ = false;
};

}  // namespace headroom
