// The two clocks. Rules never call these: they are given the time.
#pragma once

#include <ctime>

namespace headroom {

inline double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

inline double wall_seconds() { return read_clock(CLOCK_REALTIME); }

// Since boot, suspension included; never stepped.
inline double steady_seconds() { return read_clock(CLOCK_BOOTTIME); }

}  // namespace headroom
