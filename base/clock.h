// The machine's clocks.
#pragma once

#include "base/instant.h"
#include "base/wake_signal.h"

namespace headroom {

Instant wall_time();
Uptime uptime();
Seconds thread_cpu_time();

// For code that paces itself, so that a test can give it a clock that does not wait.
class Clock {
 public:
  static const Clock& real();
  virtual ~Clock() = default;

  virtual Instant wall() const { return wall_time(); }
  virtual Uptime steady() const { return uptime(); }
  // Until woken, or for `duration`. False once stopped.
  virtual bool sleep(WakeSignal& signal, Seconds duration) const { return signal.sleep(duration); }
};

}  // namespace headroom
