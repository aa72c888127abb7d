// The gRPC service, on the Unix socket and, with mutual TLS, on TCP.
#pragma once

#include <memory>

#include "agent/config.h"
#include "analysis/analyze.h"

namespace headroom {

class GrpcServer {
 public:
  static Result<std::unique_ptr<GrpcServer>> start(const Settings& settings);
  virtual ~GrpcServer() = default;

  // Answers from this sample from now on, and sends it to the watchers. Never waits for one.
  virtual void publish(std::shared_ptr<const Analysis> sample) = 0;
  virtual std::size_t watchers() const = 0;
};

}  // namespace headroom
