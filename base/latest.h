// The newest of a series of immutable values, shared between threads.
#pragma once

#include <memory>
#include <mutex>

namespace headroom {

template <class Value>
class Latest {
 public:
  // Null before the first.
  std::shared_ptr<const Value> get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  void set(std::shared_ptr<const Value> value) {
    const std::lock_guard lock(mutex_);
    value_.swap(value);  // the old one is freed outside the lock
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Value> value_;
};

}  // namespace headroom
