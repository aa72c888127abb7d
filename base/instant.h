// Durations and instants. Rules never read a clock: they are given the time.
#pragma once

#include <chrono>

namespace headroom {

using namespace std::chrono_literals;

using Seconds = std::chrono::duration<double>;
// By the wall clock, which can be stepped.
using Instant = std::chrono::time_point<std::chrono::system_clock, Seconds>;
// Since boot, suspension included; never stepped.
using Uptime = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

// As messages and files hold an instant.
inline double unix_seconds(Instant instant) { return instant.time_since_epoch().count(); }
inline Instant from_unix(double seconds) { return Instant(Seconds(seconds)); }

}  // namespace headroom
