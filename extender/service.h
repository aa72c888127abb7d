// The ledger, fed by two watches and asked over HTTP. Thread-safe.
#pragma once

#include <functional>
#include <memory>

#include "base/clock.h"
#include "base/serve/http_server.h"
#include "kube/api.h"

namespace headroom {

class ExtenderService {
 public:
  using Connect = std::function<std::unique_ptr<Api>()>;

  explicit ExtenderService(const Connect& connect, const Clock& clock = Clock::real());
  ~ExtenderService();

  HttpReply answer_scheduler(const HttpRequest& request);
  // /metrics, /livez and /readyz.
  HttpReply answer_probe(const HttpRequest& request);
  // About once a second.
  void tidy();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headroom
