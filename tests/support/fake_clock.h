// A clock whose sleeps take no real time.
#pragma once

#include <atomic>
#include <thread>

#include "base/clock.h"

namespace headroom {

class FakeClock final : public Clock {
 public:
  Instant wall() const override { return from_unix(1.7e9 + seconds_); }
  Uptime steady() const override { return Uptime(Seconds(seconds_)); }
  bool sleep(WakeSignal& signal, Seconds duration) const override {
    advance(duration);
    std::this_thread::yield();
    return !signal.stopped();
  }
  void advance(Seconds duration) const { seconds_ += duration.count(); }

 private:
  mutable std::atomic<double> seconds_ = 0;
};

template <class Holds>
void yield_until(Holds holds) {
  while (!holds()) std::this_thread::yield();
}

}  // namespace headroom
