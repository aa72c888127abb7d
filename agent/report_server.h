// The full report and the capture, for `headroom report NODE`. They are served on the loopback address of the agent's
// pod, which the API server's port-forward reaches and no other pod does. Who may use that is a matter of RBAC.
#pragma once

#include "analysis/analyze.h"
#include "base/latest.h"
#include "base/serve/http_server.h"
#include "headroom/internal/v1/files.pb.h"
#include "headroom/v1/fleet.pb.h"

namespace headroom {

v1::NodeSummary::Endpoint endpoint_of(const internal::v1::AgentConfig& config);

// The server has a thread of its own, so that a large capture cannot hold up the probes.
Result<std::unique_ptr<HttpServer>> serve_reports(int port, const Latest<Analysis>& latest);

}  // namespace headroom
