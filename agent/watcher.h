// One stream of reports. Thread-safe, and free of gRPC, so that it can be run under ThreadSanitizer.
#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "base/clock.h"

namespace headroom {

// Has at most one write under way and one report waiting, which a newer one replaces.
template <class Bytes>
class Watcher {
 public:
  static constexpr Seconds kStalledAfter = 30s;

  explicit Watcher(const Clock& clock = Clock::real()) : clock_(clock) {}
  virtual ~Watcher() = default;

  // Never waits for the reader. One that has stopped reading is cancelled.
  void offer(const Bytes& report) {
    const std::lock_guard lock(mutex_);
    if (finished_) return;
    waiting_ = report;
    if (!writing_since_) {
      write_waiting();
    } else if (clock_.steady() - *writing_since_ > kStalledAfter) {
      cancel();
    }
  }

  void on_written(bool ok) {
    const std::lock_guard lock(mutex_);
    writing_since_.reset();
    if (!ok || cancelled_) return end_once();
    if (waiting_) write_waiting();
  }

  void on_cancelled() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    if (!writing_since_) end_once();
  }

 protected:
  // The transport's side. `bytes` stays until `on_written`. Each may call back before it returns.
  virtual void write(const Bytes& bytes) = 0;
  virtual void cancel() = 0;
  virtual void end() = 0;

 private:
  void write_waiting() {
    writing_ = *std::exchange(waiting_, std::nullopt);
    writing_since_ = clock_.steady();
    write(writing_);
  }

  void end_once() {
    if (!std::exchange(finished_, true)) end();
  }

  const Clock& clock_;
  std::recursive_mutex mutex_;
  Bytes writing_;
  std::optional<Bytes> waiting_;
  std::optional<Uptime> writing_since_;
  bool cancelled_ = false;
  bool finished_ = false;
};

}  // namespace headroom
