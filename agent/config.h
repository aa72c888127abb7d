// headroomd's settings, from its file and its flags.
#pragma once

#include <optional>

#include "base/instant.h"
#include "base/result.h"
#include "headroom/internal/v1/files.pb.h"

namespace headroom {

struct Settings {
  internal::v1::AgentConfig config;  // with the defaults filled in
  Seconds interval{};
  Seconds horizon{};
  std::optional<unsigned> socket_group;
};

// Nothing once it has printed the help or the version.
Result<std::optional<Settings>> load_settings(int argc, const char* const* argv);

}  // namespace headroom
