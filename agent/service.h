// The methods of HeadroomService. Internal to this folder.
#pragma once

#include <set>

#include "analysis/analyze.h"
#include "base/latest.h"
#include "headroom/v1/service.grpc.pb.h"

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

class GrpcWatcher;

using Generated = v1::HeadroomService;
class Service final
    : public Generated::WithRawCallbackMethod_GetReport<Generated::WithRawCallbackMethod_WatchReports<
          Generated::WithRawCallbackMethod_GetSnapshot<Generated::WithCallbackMethod_CheckFit<Generated::Service>>>> {
 public:
  static constexpr std::size_t kMostWatchers = 64;
  static constexpr std::size_t kMostManifestBytes = 256 << 10;

  void publish(std::shared_ptr<const Analysis> sample);
  std::size_t watchers() const;

  grpc::ServerUnaryReactor* GetReport(grpc::CallbackServerContext* context, const grpc::ByteBuffer* request,
                                      grpc::ByteBuffer* response) override;
  grpc::ServerWriteReactor<grpc::ByteBuffer>* WatchReports(grpc::CallbackServerContext* context,
                                                           const grpc::ByteBuffer* request) override;
  grpc::ServerUnaryReactor* GetSnapshot(grpc::CallbackServerContext* context, const grpc::ByteBuffer* request,
                                        grpc::ByteBuffer* response) override;
  grpc::ServerUnaryReactor* CheckFit(grpc::CallbackServerContext* context, const v1::CheckFitRequest* request,
                                     v1::CheckFitResponse* response) override;

 private:
  friend class GrpcWatcher;

  grpc::Status answer_fit(const v1::CheckFitRequest& request, v1::CheckFitResponse& response);

  Latest<Replies> latest_;
  mutable std::mutex mutex_;
  std::set<std::shared_ptr<GrpcWatcher>> watchers_;
  std::mutex parsing_;  // one manifest at a time bounds the memory that YAML takes
};

}  // namespace headroom
