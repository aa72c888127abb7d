// The methods of HeadroomService. Internal to this folder.
#pragma once

#include <grpcpp/server_builder.h>

#include <map>
#include <thread>

#include "analysis/analyze.h"
#include "base/latest.h"
#include "headroom/v1/service.grpc.pb.h"
#include "health.grpc.pb.h"

namespace headroom {

// A sample's replies. Each is serialized at most once, and then shared by all calls.
class Replies {
 public:
  explicit Replies(std::shared_ptr<const Analysis> sample) : sample_(std::move(sample)) {}

  const Analysis& sample() const { return *sample_; }
  const grpc::ByteBuffer& report(bool summary) const;
  const grpc::ByteBuffer& snapshot() const;

 private:
  struct Lazy {
    std::once_flag once;
    grpc::ByteBuffer bytes;
  };

  std::shared_ptr<const Analysis> sample_;
  mutable Lazy report_;
  mutable Lazy summary_;
  mutable Lazy snapshot_;
};

// One thread serves every call from one queue. The callback API would poll with up to 16, and so would gRPC's own
// health service.
class Service {
 public:
  static constexpr std::size_t kMostWatchers = 64;
  static constexpr std::size_t kMostManifestBytes = 256 << 10;

  explicit Service(grpc::ServerBuilder& builder);
  // Once the server runs.
  void start();
  // After the server's shutdown, and before it is destroyed: calls point into it.
  void stop();

  void publish(std::shared_ptr<const Analysis> sample);
  std::size_t watchers() const;

 private:
  class Stream;
  using Bytes = grpc::ByteBuffer;
  using Headroom = v1::HeadroomService;
  using Health = grpc::health::v1::Health;
  // What to send for a sample, if anything. It is null before the first.
  using Feed = std::function<std::optional<Bytes>(const Replies*)>;

  template <class Stubs, class Request>
  void accept_call(Stubs& stubs, Request request, grpc::Status (Service::*answer)(Bytes&, Bytes&) const);
  template <class Stubs, class Request>
  void accept_stream(Stubs& stubs, Request request, grpc::Status (Service::*open)(Bytes&, Feed&) const);

  grpc::Status get_report(Bytes& request, Bytes& response) const;
  grpc::Status get_snapshot(Bytes& request, Bytes& response) const;
  grpc::Status check_fit(Bytes& request, Bytes& response) const;
  grpc::Status check_health(Bytes& request, Bytes& response) const;
  grpc::Status watch_reports(Bytes& request, Feed& feed) const;
  grpc::Status watch_health(Bytes& request, Feed& feed) const;

  Headroom::WithRawMethod_GetReport<Headroom::WithRawMethod_WatchReports<
      Headroom::WithRawMethod_GetSnapshot<Headroom::WithRawMethod_CheckFit<Headroom::Service>>>>
      headroom_;
  Health::WithRawMethod_Check<Health::WithRawMethod_Watch<Health::Service>> health_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  Latest<Replies> latest_;
  mutable std::mutex mutex_;
  bool stopping_ = false;
  std::map<std::shared_ptr<Stream>, bool> streams_;  // true for those of reports
  std::thread thread_;
};

}  // namespace headroom
