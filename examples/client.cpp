// Asks an agent what its node can still take: example-client unix:/run/headroom/headroom.sock
#include <grpcpp/grpcpp.h>

#include <iostream>

#include "headroom/v1/service.grpc.pb.h"

int main(int argc, char** argv) {
  const std::string address = argc > 1 ? argv[1] : "unix:/run/headroom/headroom.sock";
  const auto agent =
      headroom::v1::HeadroomService::NewStub(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(5));
  headroom::v1::GetReportRequest request;
  request.set_summary(true);
  headroom::v1::GetReportResponse response;
  if (const grpc::Status status = agent->GetReport(&context, request, &response); !status.ok()) {
    std::cerr << status.error_message() << '\n';
    return 1;
  }

  // An unknown figure is absent, so ask before reading one.
  const headroom::v1::Report& report = response.report();
  const std::string cpus = report.cpu().has_exclusive_cpus_now() ? std::to_string(report.cpu().exclusive_cpus_now())
                                                                 : "an unknown number of";
  std::cout << report.node_name() << " can give " << cpus << " exclusive CPUs\n";
  for (const headroom::v1::Finding& finding : report.findings()) {
    std::cout << finding.id() << ' ' << finding.pod() << ": " << finding.message() << '\n';
  }
}
