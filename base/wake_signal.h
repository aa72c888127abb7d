// Lets one thread wake or stop another that sleeps.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/instant.h"

namespace headroom {

class WakeSignal {
 public:
  void wake() {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    changed_.notify_all();
  }
  void stop() {
    stopped_ = true;
    wake();
  }
  const std::atomic<bool>& stopped() const { return stopped_; }

  // Sleeps until woken, or for `duration`. False once stopped.
  bool sleep(Seconds duration) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, duration, [this] { return woken_ || stopped_; });
    woken_ = false;
    return !stopped_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  std::atomic<bool> stopped_ = false;
};

}  // namespace headroom
