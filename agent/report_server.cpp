#include "agent/report_server.h"

#include "base/clock.h"
#include "base/document/json.h"
#include "base/document/writer.h"
#include "base/text.h"
#include "collect/capture.h"
#include "model/names.h"

namespace headroom {
namespace {

class ReportHandler {
 public:
  ReportHandler(const std::string& reader, std::shared_ptr<Api> api, const Latest<Analysis>& latest,
                const std::atomic<bool>& stop)
      : user_("system:serviceaccount:" + replace_all(reader, "/", ":")),
        api_(std::move(api)),
        latest_(&latest),
        stop_(&stop) {}

  HttpReply operator()(const HttpRequest& request) {
    if (request.method != "GET") return {405, "only GET\n"};
    if (request.path != "/v1/report" && request.path != "/v1/capture") return {404, "try /v1/report or /v1/capture\n"};
    const std::string_view token = request.header(kReportTokenHeader);
    // A 401 would reach the client as if the API server had refused its login.
    if (token.empty()) return {403, "a token is needed\n"};
    const auto sample = latest_->get();
    if (!sample) return {503, "there is no sample yet\n"};
    if (auto refusal = finding_set(token, kReportAudiencePrefix + sample->report.node_name())) return *refusal;
    return {200,
            request.path == "/v1/report" ? to_json(sample->report, JsonStyle::kCompact)
                                         : encode_capture(sample->node.capture()),
            "application/json"};
  }

 private:
  std::optional<HttpReply> finding_set(std::string_view token, const std::string& audience) {
    // Whoever can reach the port can make the agent ask the API server, but only so often.
    constexpr Seconds kPause = 1s;
    constexpr int kBurst = 10;
    const Uptime now = uptime();
    if (paid_until_ > now + kBurst * kPause) return HttpReply{429, "too many requests\n"};
    paid_until_ = std::max(paid_until_, now) + kPause;

    const JsonValue spec{{"token", token}, {"audiences", JsonValue::array({audience})}};
    const ApiReply reply = api_->send(
        {.path = "/apis/authentication.k8s.io/v1/tokenreviews",
         .method = "POST",
         .body = json_text({{"apiVersion", "authentication.k8s.io/v1"}, {"kind", "TokenReview"}, {"spec", spec}}),
         .timeout = 5s,
         .stop = stop_});
    if (!reply.ok())
      return HttpReply{503, fmt::format("the agent could not have the token reviewed (HTTP {})\n", reply.status)};
    const Json status = Json::parse(reply.body).value_or({})["status"];
    const auto audiences = status["audiences"].strings();
    if (status["authenticated"].text() != "true" || status["user"]["username"].text() != user_ || !audiences ||
        std::ranges::count(*audiences, audience) == 0)
      return HttpReply{403, "the token is not the reader's, for this node\n"};
    return std::nullopt;
  }

  std::string user_;
  std::shared_ptr<Api> api_;
  const Latest<Analysis>* latest_;
  const std::atomic<bool>* stop_;
  Uptime paid_until_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> serve_reports(const internal::v1::AgentConfig& config, std::shared_ptr<Api> api,
                                                  const Latest<Analysis>& latest, const std::atomic<bool>& stop) {
  return HttpServer::start({config.report_address()},
                           ReportHandler(config.report_reader(), std::move(api), latest, stop));
}

v1::NodeSummary::Endpoint endpoint_of(const internal::v1::AgentConfig& config) {
  const auto [space, reader] = split_once(config.report_reader(), '/');
  const std::string& address = config.report_address();
  v1::NodeSummary::Endpoint endpoint;
  endpoint.set_namespace_(std::string(space));
  endpoint.set_reader(std::string(reader));
  endpoint.set_pod(config.pod_name());
  endpoint.set_port(static_cast<int>(parse_int(address.substr(address.rfind(':') + 1)).value_or(0)));
  return endpoint;
}

}  // namespace headroom
