// Calls that can hang for ever, such as statfs on a dead mount.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "base/result.h"

namespace headroom {

// Runs a call on a shared thread and gives up at a deadline. While a call is stuck, later ones of the same guard fail
// at once, so a hung mount costs one thread and one wait. The call must own all that it touches: it may outlive its
// caller.
class HangGuard {
 public:
  explicit HangGuard(std::chrono::milliseconds patience = std::chrono::seconds(3)) : patience_(patience) {}

  template <class T>
  Result<T> run(std::function<Result<T>()> call) {
    auto answer = std::make_shared<Result<T>>(Error());
    HEADROOM_TRY(await([answer, work = std::move(call)] { *answer = work(); }));
    return std::move(*answer);
  }
  bool is_stuck() const {
    return done_.valid() && done_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

 private:
  Status await(std::function<void()> work);

  std::chrono::milliseconds patience_;
  std::future<void> done_;
};

}  // namespace headroom
