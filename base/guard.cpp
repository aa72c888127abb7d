#include "base/guard.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace headroom {
namespace {

// One thread serves every guard, and is kept, so that a node that has run out of PIDs can still be read. Another is
// started only while the rest are stuck.
class GuardThreads {
 public:
  bool submit(std::packaged_task<void()> task) {
    const std::lock_guard lock(mutex_);
    if (idle_ == 0) {
      try {
        std::thread(&GuardThreads::serve, this).detach();
      } catch (const std::system_error&) {
        return false;
      }
      ++idle_;
    }
    --idle_;
    tasks_.push_back(std::move(task));
    submitted_.notify_one();
    return true;
  }

  void count_idle() {
    const std::lock_guard lock(mutex_);
    ++idle_;
  }

 private:
  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      submitted_.wait(lock, [this] { return !tasks_.empty(); });
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable submitted_;
  std::deque<std::packaged_task<void()>> tasks_;
  int idle_ = 0;
};

}  // namespace

Status HangGuard::await(std::function<void()> work) {
  static auto* const kThreads = new GuardThreads();  // never freed: a stuck thread cannot be joined
  const Error stuck{"the filesystem does not answer"};
  if (is_stuck()) return stuck;
  // The thread counts as idle before the caller wakes, or the next call would start another.
  std::packaged_task<void()> task([call = std::move(work)] {
    call();
    kThreads->count_idle();
  });
  done_ = task.get_future();
  if (!kThreads->submit(std::move(task))) return failure("no thread can be started to read it");
  return done_.wait_for(patience_) == std::future_status::ready ? Status() : stuck;
}

}  // namespace headroom
