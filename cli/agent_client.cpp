#include "cli/agent_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "headroom/v1/service.grpc.pb.h"

namespace headroom {
namespace {

using Stub = v1::HeadroomService::Stub;

template <class Request, class Response>
Result<Response> call_agent(const std::shared_ptr<grpc::Channel>& channel, const std::string& address,
                            grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                            const Request& request) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(15));
  Response response;
  Stub stub(channel);
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) return failure("no answer from the agent at {}: {}", address, status.error_message());
  return response;
}

Result<std::shared_ptr<grpc::ChannelCredentials>> client_tls(const Options& options) {
  grpc::SslCredentialsOptions tls;
  for (const auto& [path, pem] : {std::pair(&options.tls_ca, &tls.pem_root_certs),
                                  {&options.tls_cert, &tls.pem_cert_chain},
                                  {&options.tls_key, &tls.pem_private_key}}) {
    if (path->empty()) return failure("an agent on TCP needs --tls-ca, --tls-cert and --tls-key");
    const auto text = read_user_file(*path);
    if (!text) return text.error();
    *pem = *text;
  }
  return grpc::SslCredentials(tls);
}

}  // namespace

Result<AgentClient> AgentClient::open(const std::string& address, const Options& options) {
  const bool local = address.starts_with("unix:") || contains(address, "/") || !contains(address, ":");
  const auto credentials = local ? grpc::InsecureChannelCredentials() : client_tls(options);
  if (!credentials) return credentials.error();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(static_cast<int>(kMaxListBytes));
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  AgentClient client;
  client.address_ = address;
  client.channel_ = grpc::CreateCustomChannel(local && !address.starts_with("unix:") ? "unix:" + address : address,
                                              *credentials, arguments);
  return client;
}

Result<v1::Report> AgentClient::report() const {
  auto response = call_agent(channel_, address_, &Stub::GetReport, v1::GetReportRequest());
  if (!response) return response.error();
  return std::move(*response->mutable_report());
}

Result<v1::Snapshot> AgentClient::snapshot() const {
  auto response = call_agent(channel_, address_, &Stub::GetSnapshot, v1::GetSnapshotRequest());
  if (!response) return response.error();
  return std::move(*response->mutable_snapshot());
}

// The decoded pod is sent, and not the manifest, which may hold secrets.
Result<v1::Fit> AgentClient::fit(const v1::Pod& pod, std::optional<std::int64_t> writes_bytes) const {
  v1::CheckFitRequest request;
  request.set_manifest(to_json(pod, JsonStyle::kCompact));
  if (writes_bytes) request.set_writes_bytes(*writes_bytes);
  auto response = call_agent(channel_, address_, &Stub::CheckFit, request);
  if (!response) return response.error();
  return std::move(*response->mutable_fit());
}

}  // namespace headroom
