// The API server, as those who talk to it see it.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "base/instant.h"
#include "base/result.h"

namespace headroom {

struct ApiRequest {
  std::string path;  // with its query
  const char* method = "GET";
  const char* content_type = "application/json";
  std::string body;
  Seconds timeout = 15s;
  // Takes a successful reply's body as it arrives, and an empty piece when the reply starts. False ends the request.
  std::function<bool(std::string_view)> on_data;
  // Setting it ends the request within a second, or with `sleeps` at `Api::wake`.
  const std::atomic<bool>* stop = nullptr;
  bool sleeps = false;
  bool prefers_protobuf = false;
};

struct ApiReply {
  bool ok() const { return status >= 200 && status < 300; }
  // The status, with the server's explanation.
  std::string problem() const;
  Status outcome() const { return ok() ? Status() : Error{problem()}; }

  int status = 0;  // 0 when no reply came; `body` then says why
  std::string body;
  Seconds retry_after{};
};

// For one thread at a time.
class Api {
 public:
  virtual ~Api() = default;
  virtual ApiReply send(const ApiRequest& request) = 0;
  // For any thread.
  virtual void wake() {}
};

std::string url_escape(std::string_view text);

}  // namespace headroom
