// Follows one node's agent from anywhere in the cluster: example-controller NODE TLS_DIRECTORY [NAMESPACE [SERVICE]]
// The directory has ca.crt, tls.crt and tls.key, as a mounted Secret does. It needs the right to list EndpointSlices.
#include <grpcpp/grpcpp.h>

#include <iostream>
#include <thread>

#include "base/file.h"
#include "headroom/v1/service.grpc.pb.h"
#include "kube/client.h"
#include "kube/list.h"

namespace {

using namespace headroom;

struct Target {
  std::string node;
  std::string tls_directory;
  std::string ns;
  std::string service;
};

// The headless Service's EndpointSlices say on which node each agent runs.
Result<std::string> find_agent(Api& api, const Target& target) {
  std::string address;
  const ListQuery query{.path = "/apis/discovery.k8s.io/v1/namespaces/" + target.ns + "/endpointslices",
                        .label_selector = "kubernetes.io/service-name=" + target.service};
  const ListOutcome listed = list_objects(api, query, [&](const Json& slice) {
    const std::vector<Json> ports = slice["ports"].items();
    for (const Json& endpoint : slice["endpoints"].items()) {
      const std::vector<Json> hosts = endpoint["addresses"].items();
      if (endpoint["nodeName"].text() != target.node || hosts.empty() || ports.empty()) continue;
      const std::string host = hosts.front().text();
      address = (slice["addressType"].text() == "IPv6" ? "[" + host + "]" : host) + ":" + ports.front()["port"].text();
    }
    return Status();
  });
  if (listed.failure) return Error{listed.failure->problem()};
  if (address.empty()) return failure("no agent runs on {}", target.node);
  return address;
}

// Until the stream breaks, which the error explains.
Status watch_agent(Api& api, const Target& target) {
  const auto address = find_agent(api, target);
  if (!address) return address.error();
  grpc::SslCredentialsOptions tls;  // read each time, since certificates are renewed
  HEADROOM_TRY(read_file(target.tls_directory + "/ca.crt").to(tls.pem_root_certs));
  HEADROOM_TRY(read_file(target.tls_directory + "/tls.crt").to(tls.pem_cert_chain));
  HEADROOM_TRY(read_file(target.tls_directory + "/tls.key").to(tls.pem_private_key));
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(target.service + "." + target.ns + ".svc");
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 300'000);  // a node that loses power closes no connection
  const auto agent =
      v1::HeadroomService::NewStub(grpc::CreateCustomChannel(*address, grpc::SslCredentials(tls), arguments));

  grpc::ClientContext context;
  v1::WatchReportsRequest request;
  request.set_summary(true);
  const auto stream = agent->WatchReports(&context, request);
  for (v1::WatchReportsResponse response; stream->Read(&response);) {
    const v1::Report& report = response.report();
    // An unknown figure is absent, so ask before reading one.
    const std::string cpus =
        report.cpu().has_exclusive_cpus_now() ? std::to_string(report.cpu().exclusive_cpus_now()) : "?";
    std::cout << report.node_name() << ": " << cpus << " exclusive CPUs, " << report.findings_size() << " findings\n"
              << std::flush;
  }
  return Error{stream->Finish().error_message()};
}

}  // namespace

int main(int argc, char** argv) {
  const auto credentials = Credentials::for_user("", "");
  if (argc < 3 || !credentials) {
    std::cerr << "usage, in a pod or with a kubeconfig: example-controller NODE TLS_DIRECTORY [NAMESPACE [SERVICE]]\n";
    return 2;
  }
  const Target target{argv[1], argv[2], argc > 3 ? argv[3] : "headroom", argc > 4 ? argv[4] : "headroom"};
  ApiClient api(credentials);
  // A new agent has a new address, so each try looks it up again.
  while (true) {
    std::cerr << "reconnecting: " << watch_agent(api, target).error().message << '\n';
    std::this_thread::sleep_for(2s);
  }
}
