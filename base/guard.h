// Calls that can hang for ever, such as statfs on a dead mount.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "base/result.h"

namespace headroom {

// Runs a call on a thread of its own and gives up at a deadline. While a call is stuck, later ones fail at once, so a
// hung mount costs one thread and one wait. The call must own all that it touches: it may outlive its caller.
class HangGuard {
 public:
  static constexpr std::chrono::seconds kPatience{3};

  template <class T>
  Result<T> run(std::function<Result<T>()> call) {
    if (done_.valid() && done_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return stuck();
    auto answer = std::make_shared<Result<T>>(stuck());
    std::packaged_task<void()> task([answer, work = std::move(call)] { *answer = work(); });
    done_ = task.get_future();
    std::thread(std::move(task)).detach();
    if (done_.wait_for(kPatience) != std::future_status::ready) return stuck();
    return std::move(*answer);
  }

 private:
  static Error stuck() { return {"the filesystem does not answer"}; }

  std::future<void> done_;
};

}  // namespace headroom
