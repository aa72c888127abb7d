// This node's pods and its Node, as the API server last showed them. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/clock.h"
#include "kube/api.h"
#include "model/readings.h"

namespace headroom {

// The last that was known, and why it is out of date. `problem` is empty while it is current.
template <class Value>
struct Observed {
  Value value;
  std::string problem;
};

class NodeView {
 public:
  struct Options {
    std::function<std::unique_ptr<Api>()> connect;
    std::string node_name;
    bool once = false;  // list, and do not watch
    // Called from another thread.
    std::function<void()> on_pods_changed;
    const Clock& clock = Clock::real();
  };

  explicit NodeView(const Options& options);
  ~NodeView();

  // Returns when both lists have ended, well or badly, or after `patience`.
  void await_lists(Seconds patience) const;
  // One that has not changed is the same object as before.
  Observed<PodList> pods() const;
  Observed<v1::Node> node() const;

 private:
  struct Caches;
  std::unique_ptr<Caches> caches_;
};

}  // namespace headroom
