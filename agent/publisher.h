// Sends the write plan's requests from a thread of its own, so that a slow API server delays no sample.
#pragma once

#include <atomic>
#include <thread>

#include "agent/write_plan.h"
#include "base/wake_signal.h"
#include "kube/node_view.h"

namespace headroom {

struct WriteCounts {
  std::atomic<std::uint64_t> ok = 0;
  std::atomic<std::uint64_t> failed = 0;
};

class Publisher {
 public:
  Publisher(std::shared_ptr<Credentials> credentials, const NodeView& view, const Latest<NodeSample>& latest,
            PublishOptions options, WriteCounts& counts);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  ~Publisher() { signal_.stop(); }

  void wake() { signal_.wake(); }

 private:
  void run();
  void send_due(v1::Node& node);

  const NodeView& view_;
  const Latest<NodeSample>& latest_;
  WriteCounts& counts_;
  WritePlan plan_;
  WakeSignal signal_;
  ApiClient client_;
  std::string last_problem_;
  std::jthread thread_;
};

}  // namespace headroom
