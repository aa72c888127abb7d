#include "agent/report_server.h"

#include "base/document/json.h"
#include "base/text.h"
#include "collect/capture.h"

namespace headroom {

v1::NodeSummary::Endpoint endpoint_of(const internal::v1::AgentConfig& config) {
  const std::string& address = config.report_address();
  v1::NodeSummary::Endpoint endpoint;
  endpoint.set_namespace_(config.pod_namespace());
  endpoint.set_pod(config.pod_name());
  endpoint.set_port(static_cast<int>(parse_int(address.substr(address.rfind(':') + 1)).value_or(0)));
  return endpoint;
}

Result<std::unique_ptr<HttpServer>> serve_reports(int port, const Latest<Analysis>& latest) {
  return HttpServer::start({fmt::format("127.0.0.1:{}", port)}, [&latest](const HttpRequest& request) -> HttpReply {
    if (request.method != "GET") return {405, "only GET\n"};
    if (request.path != "/v1/report" && request.path != "/v1/capture") return {404, "try /v1/report or /v1/capture\n"};
    const auto sample = latest.get();
    if (!sample) return {503, "there is no sample yet\n"};
    return {200,
            request.path == "/v1/report" ? to_json(sample->report, JsonStyle::kCompact)
                                         : encode_capture(sample->node.capture()),
            "application/json"};
  });
}

}  // namespace headroom
