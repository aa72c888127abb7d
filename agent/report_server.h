// The full report and the capture, for `headroom report NODE`. Requests come through the API server's proxy, and each
// carries a token of one ServiceAccount, issued for this node alone. Who may ask for such a token is a matter of RBAC.
#pragma once

#include "analysis/analyze.h"
#include "base/latest.h"
#include "base/serve/http_server.h"
#include "headroom/internal/v1/files.pb.h"
#include "headroom/v1/fleet.pb.h"
#include "kube/api.h"

namespace headroom {

// It has a thread of its own, so that a slow API server cannot hold up the probes.
Result<std::unique_ptr<HttpServer>> serve_reports(const internal::v1::AgentConfig& config, std::shared_ptr<Api> api,
                                                  const Latest<Analysis>& latest, const std::atomic<bool>& stop);

v1::NodeSummary::Endpoint endpoint_of(const internal::v1::AgentConfig& config);

}  // namespace headroom
