#include "base/clock.h"

#include <ctime>

namespace headroom {
namespace {

Seconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return Seconds(static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9);
}

}  // namespace

Instant wall_time() { return Instant(read_clock(CLOCK_REALTIME)); }
Uptime uptime() { return Uptime(read_clock(CLOCK_BOOTTIME)); }
Seconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

const Clock& Clock::real() {
  static const Clock kReal;
  return kReal;
}

}  // namespace headroom
