#include "agent/service.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "agent/watcher.h"
#include "analysis/admission/fit.h"
#include "analysis/report.h"
#include "base/text.h"
#include "kube/manifest.h"

namespace headroom {
namespace {

// Each of these replies is a message whose only field, number 1, is `message`. Writing that by hand saves a copy.
grpc::ByteBuffer as_first_field(const google::protobuf::MessageLite& message) {
  constexpr int kFirstFieldTag = 1 << 3 | 2;
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.WriteTag(kFirstFieldTag);
    coded.WriteVarint64(message.ByteSizeLong());
    message.SerializeWithCachedSizes(&coded);
  }
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

template <class Request>
std::optional<Request> parse_request(grpc::ByteBuffer bytes) {
  Request request;
  return grpc::SerializationTraits<Request>::Deserialize(&bytes, &request).ok() ? std::optional(request) : std::nullopt;
}

grpc::Status no_sample_yet() { return {grpc::UNAVAILABLE, "the node has not been sampled yet"}; }
grpc::Status malformed_request() { return {grpc::INVALID_ARGUMENT, "the request is malformed"}; }

grpc::ServerUnaryReactor* finish_call(grpc::CallbackServerContext* context, const grpc::Status& status) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(status);
  return reactor;
}

class RefusedWatcher : public grpc::ServerWriteReactor<grpc::ByteBuffer> {
 public:
  explicit RefusedWatcher(const grpc::Status& status) { Finish(status); }
  void OnDone() override { delete this; }
};

}  // namespace

class GrpcWatcher : public grpc::ServerWriteReactor<grpc::ByteBuffer>,
                    public Watcher<grpc::ByteBuffer>,
                    public std::enable_shared_from_this<GrpcWatcher> {
 public:
  GrpcWatcher(Service& service, grpc::CallbackServerContext* context, bool summary)
      : service_(service), context_(context), summary_(summary) {}

  void send(const Replies& replies) { offer(replies.report(summary_)); }
  void OnWriteDone(bool ok) override { on_written(ok); }
  void OnCancel() override { on_cancelled(); }

  void OnDone() override {
    const auto self = shared_from_this();
    await_calls();
    const std::lock_guard lock(service_.mutex_);
    service_.watchers_.erase(self);
  }

 private:
  void write(const grpc::ByteBuffer& bytes) override { StartWrite(&bytes); }
  void cancel() override { context_->TryCancel(); }
  void end() override { Finish(grpc::Status::CANCELLED); }

  Service& service_;
  grpc::CallbackServerContext* context_;
  bool summary_;
};

const grpc::ByteBuffer& Replies::report(bool summary) const {
  Lazy& lazy = summary ? summary_ : report_;
  std::call_once(lazy.once, [&] {
    lazy.bytes = summary ? as_first_field(brief_report(sample_->report)) : as_first_field(sample_->report);
  });
  return lazy.bytes;
}

const grpc::ByteBuffer& Replies::snapshot() const {
  std::call_once(snapshot_.once, [this] { snapshot_.bytes = as_first_field(sample_->snapshot); });
  return snapshot_.bytes;
}

void Service::publish(std::shared_ptr<const Analysis> sample) {
  const auto replies = std::make_shared<const Replies>(std::move(sample));
  replies->report(true);  // so that no caller waits for it
  latest_.set(replies);
  std::unique_lock lock(mutex_);
  const auto watchers = watchers_;
  lock.unlock();
  for (const std::shared_ptr<GrpcWatcher>& watcher : watchers) watcher->send(*replies);
}

std::size_t Service::watchers() const {
  const std::lock_guard lock(mutex_);
  return watchers_.size();
}

grpc::ServerUnaryReactor* Service::GetReport(grpc::CallbackServerContext* context, const grpc::ByteBuffer* request,
                                             grpc::ByteBuffer* response) {
  const auto parsed = parse_request<v1::GetReportRequest>(*request);
  const auto replies = latest_.get();
  if (parsed && replies) *response = replies->report(parsed->summary());
  return finish_call(context, !parsed ? malformed_request() : !replies ? no_sample_yet() : grpc::Status::OK);
}

grpc::ServerWriteReactor<grpc::ByteBuffer>* Service::WatchReports(grpc::CallbackServerContext* context,
                                                                  const grpc::ByteBuffer* request) {
  const auto parsed = parse_request<v1::WatchReportsRequest>(*request);
  if (!parsed) return new RefusedWatcher(malformed_request());
  if (!latest_.get()) return new RefusedWatcher(no_sample_yet());
  std::unique_lock lock(mutex_);
  if (watchers_.size() >= kMostWatchers) {
    return new RefusedWatcher({grpc::RESOURCE_EXHAUSTED, fmt::format("the limit is {} watchers", kMostWatchers)});
  }
  const auto watcher = *watchers_.insert(std::make_shared<GrpcWatcher>(*this, context, parsed->summary())).first;
  lock.unlock();
  watcher->send(*latest_.get());
  return watcher.get();
}

grpc::ServerUnaryReactor* Service::GetSnapshot(grpc::CallbackServerContext* context,
                                               const grpc::ByteBuffer* /*request*/, grpc::ByteBuffer* response) {
  const auto replies = latest_.get();
  if (replies) *response = replies->snapshot();
  return finish_call(context, replies ? grpc::Status::OK : no_sample_yet());
}

grpc::Status Service::answer_fit(const v1::CheckFitRequest& request, v1::CheckFitResponse& response) {
  if (request.manifest().size() > kMostManifestBytes)
    return {grpc::INVALID_ARGUMENT, "manifest: larger than the limit of 256 KiB"};
  if (request.writes_bytes() < 0) return {grpc::INVALID_ARGUMENT, "writes_bytes cannot be negative"};
  std::unique_lock lock(parsing_);
  auto manifest = read_manifest(normalize_text(request.manifest()));
  lock.unlock();
  if (!manifest) return {grpc::INVALID_ARGUMENT, "manifest: " + manifest.error().message};
  const auto replies = latest_.get();
  if (!replies) return no_sample_yet();
  const Analysis& sample = replies->sample();
  *response.mutable_fit() =
      check_fit(sample.facts, std::move(manifest->pod),
                request.has_writes_bytes() ? std::optional(request.writes_bytes()) : std::nullopt);
  for (const std::string& caveat : manifest->caveats) response.mutable_fit()->add_not_checked(caveat);
  return grpc::Status::OK;
}

grpc::ServerUnaryReactor* Service::CheckFit(grpc::CallbackServerContext* context, const v1::CheckFitRequest* request,
                                            v1::CheckFitResponse* response) {
  return finish_call(context, answer_fit(*request, *response));
}

}  // namespace headroom
