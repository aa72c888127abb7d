// HTTP requests to the API server.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "kube/credentials.h"

namespace headroom {

inline constexpr const char* kStrategicMergePatch = "application/strategic-merge-patch+json";

struct ApiRequest {
  std::string path;  // with its query
  const char* method = "GET";
  const char* content_type = "application/json";
  std::string body;
  double timeout_seconds = 15;
  // Takes a successful reply's body as it arrives, and an empty piece when the reply starts. False ends the request.
  std::function<bool(std::string_view)> on_data;
};

struct ApiReply {
  bool ok() const { return status >= 200 && status < 300; }
  // The status, with the server's explanation.
  std::string problem() const;

  int status = 0;  // 0 when no reply came; `body` then says why
  std::string body;
  double retry_after_seconds = 0;
};

// One connection, for one thread at a time.
class ApiClient {
 public:
  // Setting `stop` ends a request within a second.
  explicit ApiClient(std::shared_ptr<Credentials> credentials, const std::atomic<bool>* stop = nullptr);

  ApiReply send(const ApiRequest& request);
  // To another server than the credentials name, such as the kubelet.
  ApiReply send(const ApiAccess& access, const ApiRequest& request);

 private:
  std::shared_ptr<Credentials> credentials_;
  const std::atomic<bool>* stop_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

std::string url_escape(std::string_view text);

}  // namespace headroom
