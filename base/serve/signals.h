// How a server is told to stop.
#pragma once

#include <atomic>

#include "base/instant.h"

namespace headroom {

// From now on SIGTERM and SIGINT set the flag and leave four seconds to end in, and SIGHUP and SIGPIPE do nothing.
const std::atomic<bool>& catch_stop_signals();

// For that long, or until `end_pause`. False once told to stop.
bool pause_unless_stopped(Seconds duration);
// For any thread.
void end_pause();

}  // namespace headroom
