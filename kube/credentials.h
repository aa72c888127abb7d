// How to reach the API server, and as whom.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/instant.h"
#include "base/result.h"

namespace headroom {

// Holds secrets: never log it.
struct ApiAccess {
  std::string server;
  std::string ca_pem;  // empty for the system's authorities
  std::string tls_server_name;
  std::string proxy_url;
  std::string exec_config;  // JSON, for a credential plugin
  std::string default_namespace;
  bool skip_verification = false;
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  std::vector<std::string> headers;  // for impersonation
};

struct IssuedCredential {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  std::optional<Instant> expires_at;
};

// Thread-safe. Files are read by path for each request, so rotated tokens and certificates are picked up.
class Credentials {
 public:
  // Where several kubeconfigs define a name, the first wins.
  Credentials(std::vector<std::string> kubeconfigs, std::string context, std::string kuberc = "")
      : kubeconfigs_(std::move(kubeconfigs)), context_(std::move(context)), kuberc_(std::move(kuberc)) {}

  // The pod's service account. Null outside a pod.
  static std::shared_ptr<Credentials> in_cluster();
  // As kubectl: the named file, $KUBECONFIG, ~/.kube/config, then the pod's account. Null if there is none.
  static std::shared_ptr<Credentials> for_user(const std::string& kubeconfig, const std::string& context);

  // Setting `stop` gives up on an exec plugin.
  Result<ApiAccess> current(const std::atomic<bool>* stop = nullptr);
  // After a 401: run the exec plugin again.
  void forget();

 private:
  std::vector<std::string> kubeconfigs_;  // none for the pod's account
  std::string context_;
  std::string kuberc_;
  std::timed_mutex mutex_;
  std::optional<IssuedCredential> issued_;
};

}  // namespace headroom
