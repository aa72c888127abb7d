// One sample of the node, immutable once made, and the place where the latest is kept.
#pragma once

#include <memory>
#include <mutex>

#include "analysis/analyze.h"

namespace headroom {

struct NodeSample {
  explicit NodeSample(v1::Snapshot source) : snapshot(std::move(source)), node(snapshot), analysis(analyze(node)) {}
  NodeSample(const NodeSample&) = delete;
  NodeSample& operator=(const NodeSample&) = delete;

  const v1::Report& report() const { return analysis.report; }

  const v1::Snapshot snapshot;
  const NodeState node;
  const Analysis analysis;
};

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
