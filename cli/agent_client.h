// Calls to an agent.
#pragma once

#include <memory>
#include <optional>

#include "cli/commands.h"
#include "headroom/v1/service.pb.h"

namespace grpc {
class Channel;
}

namespace headroom {

class AgentClient {
 public:
  // `address` is a socket's path, or HOST:PORT with the TLS options.
  static Result<AgentClient> open(const std::string& address, const Options& options);

  Result<v1::Report> report() const;
  Result<v1::Snapshot> snapshot() const;
  Result<v1::Fit> fit(const v1::Pod& pod, std::optional<std::int64_t> writes_bytes) const;

 private:
  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace headroom
