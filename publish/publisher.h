// Sends the pacer's requests from a thread of its own, so that a slow API server delays no sample.
#pragma once

#include <atomic>
#include <thread>

#include "base/clock.h"
#include "base/latest.h"
#include "publish/pacer.h"

namespace headroom {

class Publisher {
 public:
  // The callbacks run on its thread.
  struct Options {
    std::unique_ptr<Api> api;
    Pacer pacer;
    const Latest<Analysis>& samples;
    std::function<Result<v1::Node>()> watched_node;
    std::function<void(const std::string&)> on_failure;  // once for each new one
    const Clock& clock = Clock::real();
  };

  explicit Publisher(Options options) : options_(std::move(options)), thread_([this] { run(); }) {}
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  ~Publisher() { signal_.stop(); }

  void wake() { signal_.wake(); }
  std::uint64_t writes_ok() const { return writes_ok_; }
  std::uint64_t writes_failed() const { return writes_failed_; }

 private:
  void run();
  void send_due(v1::Node& node);

  Options options_;
  WakeSignal signal_;
  std::atomic<std::uint64_t> writes_ok_ = 0;
  std::atomic<std::uint64_t> writes_failed_ = 0;
  std::string last_problem_;
  std::jthread thread_;
};

}  // namespace headroom
