// Lets one thread wake or stop another that sleeps.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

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

  // Sleeps until woken, or for `seconds`. False once stopped.
  bool sleep(double seconds) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return woken_ || stopped_; });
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
