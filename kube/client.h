// HTTP requests to the API server, over one connection.
#pragma once

#include <memory>

#include "kube/api.h"
#include "kube/credentials.h"

namespace headroom {

class ApiClient final : public Api {
 public:
  explicit ApiClient(std::shared_ptr<Credentials> credentials);

  ApiReply send(const ApiRequest& request) override;
  void wake() override;
  // To another server than the credentials name, such as the kubelet.
  ApiReply send(const ApiAccess& access, const ApiRequest& request);
  // An HTTP GET of `path` on a pod's loopback address, through the API server's port-forward. The status is that of
  // the API server where it refuses.
  ApiReply get_from_pod(const std::string& ns, const std::string& pod, int port, const std::string& path);

 private:
  std::shared_ptr<Credentials> credentials_;
  std::unique_ptr<void, void (*)(void*)> curl_;
  std::shared_ptr<void> connection_;
};

}  // namespace headroom
