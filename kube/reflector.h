// Follows a set of objects by list and watch, on a thread of its own.
#pragma once

#include <functional>
#include <random>
#include <thread>

#include "base/clock.h"
#include "kube/list.h"

namespace headroom {

// Called on the reflector's thread.
class ObjectSink {
 public:
  virtual ~ObjectSink() = default;

  // A list starts with `begin_list`, and replaces the whole set at `end_list`.
  virtual void begin_list() = 0;
  virtual Status add_listed(const Json& object) = 0;
  virtual void end_list() = 0;
  virtual Status change(const Json& object, bool deleted) = 0;
  // Why the set is out of date, or empty when it is current.
  virtual void set_problem(const std::string& problem) = 0;
  // The watch cannot go on, so nothing is heard until the next list ends. That is routine unless it takes long.
  virtual void expire() {}
};

class Reflector {
 public:
  // With `once` it lists, and neither watches nor retries.
  Reflector(std::unique_ptr<Api> api, ListQuery query, ObjectSink& sink, bool once, const Clock& clock = Clock::real());
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;
  ~Reflector() { stop(); }

  // Does not wait for the thread, so that several can end together.
  void stop() {
    signal_.stop();
    api_->wake();
  }

 private:
  void run(bool once);
  // Each gives the reply that ended it, if that was a failure.
  std::optional<ApiReply> list();
  std::optional<ApiReply> watch();
  std::optional<ApiReply> handle_event(std::string_view line);
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  ListQuery query_;
  ObjectSink& sink_;
  WakeSignal signal_;
  std::unique_ptr<Api> api_;
  const Clock& clock_;
  std::minstd_rand random_{std::random_device()()};
  std::string resource_version_;  // empty when a list is due
  bool watch_started_ = false;
  bool stalled_ = false;
  std::jthread thread_;
};

}  // namespace headroom
