#include "agent/service.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <ranges>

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

template <class Message>
grpc::ByteBuffer bytes_of(const Message& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
}

using HealthResponse = grpc::health::v1::HealthCheckResponse;

HealthResponse health_of(const std::string& service, const Replies* replies) {
  HealthResponse response;
  response.set_status(replies != nullptr ? HealthResponse::SERVING : HealthResponse::NOT_SERVING);
  if (!service.empty() && service != v1::HeadroomService::service_full_name())
    response.set_status(HealthResponse::SERVICE_UNKNOWN);
  return response;
}

// What to do when an operation on the queue has ended, well or not. The queue's thread runs and deletes it.
struct Step {
  std::function<void(bool ok)> run;
  // For the start of a call, the step for its end. A call that never starts never ends, so this must be deleted then.
  Step* on_done;
};
Step* then(std::function<void(bool ok)> run, Step* on_done = nullptr) { return new Step{std::move(run), on_done}; }

}  // namespace

class Service::Stream : public Watcher<Bytes>, public std::enable_shared_from_this<Stream> {
 public:
  void send(const Replies* replies) {
    if (const auto bytes = feed(replies)) offer(*bytes);
  }
  void finish(const grpc::Status& status) {
    writer.Finish(status, then([self = shared_from_this()](bool) {}));
  }

  grpc::ServerContext context;
  Bytes request;
  grpc::ServerAsyncWriter<Bytes> writer{&context};
  Feed feed;
  bool done = false;

 private:
  void write(const Bytes& bytes) override {
    writer.Write(bytes, then([self = shared_from_this()](bool ok) { self->on_written(ok); }));
  }
  void cancel() override { context.TryCancel(); }
  void end() override { finish(grpc::Status::CANCELLED); }
};

const grpc::ByteBuffer& Replies::report(bool summary) const {
  Lazy& lazy = summary ? summary_ : report_;
  std::call_once(lazy.once, [&] {
    lazy.bytes = summary ? as_first_field(brief_report(sample_->report)) : as_first_field(sample_->report);
  });
  return lazy.bytes;
}

const grpc::ByteBuffer& Replies::snapshot() const {
  std::call_once(snapshot_.once, [this] { snapshot_.bytes = as_first_field(sample_->node.capture()); });
  return snapshot_.bytes;
}

Service::Service(grpc::ServerBuilder& builder) : queue_(builder.AddCompletionQueue()) {
  builder.RegisterService(&headroom_).RegisterService(&health_);
}

void Service::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  queue_->Shutdown();
  lock.unlock();
  thread_.join();
  streams_.clear();
}

void Service::start() {
  using Stubs = decltype(headroom_);
  accept_call(headroom_, &Stubs::RequestGetReport, &Service::get_report);
  accept_call(headroom_, &Stubs::RequestGetSnapshot, &Service::get_snapshot);
  accept_call(headroom_, &Stubs::RequestCheckFit, &Service::check_fit);
  accept_stream(headroom_, &Stubs::RequestWatchReports, &Service::watch_reports);
  accept_call(health_, &decltype(health_)::RequestCheck, &Service::check_health);
  accept_stream(health_, &decltype(health_)::RequestWatch, &Service::watch_health);
  thread_ = std::thread([this] {
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);) {
      const std::unique_ptr<Step> step(static_cast<Step*>(tag));
      const std::lock_guard lock(mutex_);
      if (!ok) delete step->on_done;
      if (!stopping_) step->run(ok);
    }
  });
}

template <class Stubs, class Request>
void Service::accept_call(Stubs& stubs, Request request, grpc::Status (Service::*answer)(Bytes&, Bytes&) const) {
  struct Call {
    grpc::ServerContext context;
    Bytes request;
    grpc::ServerAsyncResponseWriter<Bytes> writer{&context};
  };
  const auto call = std::make_shared<Call>();
  (stubs.*request)(&call->context, &call->request, &call->writer, queue_.get(), queue_.get(),
                   then([=, this, &stubs](bool ok) {
                     if (!ok) return;
                     accept_call(stubs, request, answer);
                     Bytes response;
                     const grpc::Status status = (this->*answer)(call->request, response);
                     call->writer.Finish(response, status, then([call](bool) {}));
                   }));
}

template <class Stubs, class Request>
void Service::accept_stream(Stubs& stubs, Request request, grpc::Status (Service::*open)(Bytes&, Feed&) const) {
  const auto stream = std::make_shared<Stream>();
  Step* on_done = then([this, stream](bool) {
    stream->done = true;
    if (streams_.erase(stream) > 0) stream->on_cancelled();
  });
  stream->context.AsyncNotifyWhenDone(on_done);
  const auto on_started = [=, this, &stubs](bool ok) {
    if (!ok) return;
    accept_stream(stubs, request, open);
    const bool of_reports = open == &Service::watch_reports;
    grpc::Status status = (this->*open)(stream->request, stream->feed);
    if (std::cmp_greater_equal(std::ranges::count(streams_ | std::views::values, of_reports), kMostWatchers))
      status = {grpc::RESOURCE_EXHAUSTED, fmt::format("the limit is {} watchers", kMostWatchers)};
    if (stream->done) return;
    if (!status.ok()) return stream->finish(status);
    streams_.emplace(stream, of_reports);
    stream->send(latest_.get().get());
  };
  (stubs.*request)(&stream->context, &stream->request, &stream->writer, queue_.get(), queue_.get(),
                   then(on_started, on_done));
}

void Service::publish(std::shared_ptr<const Analysis> sample) {
  const auto replies = std::make_shared<const Replies>(std::move(sample));
  replies->report(true);  // so that no caller waits for it
  latest_.set(replies);
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, of_reports] : streams_) stream->send(replies.get());
}

std::size_t Service::watchers() const {
  const std::lock_guard lock(mutex_);
  return static_cast<std::size_t>(std::ranges::count(streams_ | std::views::values, true));
}

grpc::Status Service::get_report(Bytes& request, Bytes& response) const {
  const auto parsed = parse_request<v1::GetReportRequest>(request);
  const auto replies = latest_.get();
  if (parsed && replies) response = replies->report(parsed->summary());
  return !parsed ? malformed_request() : !replies ? no_sample_yet() : grpc::Status::OK;
}

grpc::Status Service::get_snapshot(Bytes& /*request*/, Bytes& response) const {
  const auto replies = latest_.get();
  if (replies) response = replies->snapshot();
  return replies ? grpc::Status::OK : no_sample_yet();
}

grpc::Status Service::check_fit(Bytes& request, Bytes& response) const {
  const auto parsed = parse_request<v1::CheckFitRequest>(request);
  if (!parsed) return malformed_request();
  if (parsed->manifest().size() > kMostManifestBytes)
    return {grpc::INVALID_ARGUMENT, "manifest: larger than the limit of 256 KiB"};
  if (parsed->writes_bytes() < 0) return {grpc::INVALID_ARGUMENT, "writes_bytes cannot be negative"};
  auto manifest = read_manifest(normalize_text(parsed->manifest()));
  if (!manifest) return {grpc::INVALID_ARGUMENT, "manifest: " + manifest.error().message};
  const auto replies = latest_.get();
  if (!replies) return no_sample_yet();
  v1::Fit fit = headroom::check_fit(replies->sample().facts, std::move(manifest->pod),
                                    parsed->has_writes_bytes() ? std::optional(parsed->writes_bytes()) : std::nullopt);
  for (const std::string& caveat : manifest->caveats) fit.add_not_checked(caveat);
  response = as_first_field(fit);
  return grpc::Status::OK;
}

grpc::Status Service::check_health(Bytes& request, Bytes& response) const {
  const auto parsed = parse_request<grpc::health::v1::HealthCheckRequest>(request);
  if (!parsed) return malformed_request();
  const HealthResponse health = health_of(parsed->service(), latest_.get().get());
  response = bytes_of(health);
  return health.status() == HealthResponse::SERVICE_UNKNOWN ? grpc::Status(grpc::NOT_FOUND, "no such service")
                                                            : grpc::Status::OK;
}

grpc::Status Service::watch_reports(Bytes& request, Feed& feed) const {
  const auto parsed = parse_request<v1::WatchReportsRequest>(request);
  if (!parsed) return malformed_request();
  feed = [summary = parsed->summary()](const Replies* replies) { return replies->report(summary); };
  return latest_.get() ? grpc::Status::OK : no_sample_yet();
}

grpc::Status Service::watch_health(Bytes& request, Feed& feed) const {
  const auto parsed = parse_request<grpc::health::v1::HealthCheckRequest>(request);
  if (!parsed) return malformed_request();
  feed = [service = parsed->service(), sent = HealthResponse::UNKNOWN](const Replies* replies) mutable {
    const HealthResponse health = health_of(service, replies);
    return std::exchange(sent, health.status()) == health.status() ? std::nullopt : std::optional(bytes_of(health));
  };
  return grpc::Status::OK;
}

}  // namespace headroom
