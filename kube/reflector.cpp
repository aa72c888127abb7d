#include "kube/reflector.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace headroom {

Reflector::Reflector(std::shared_ptr<Credentials> credentials, ListQuery query, ObjectSink& sink, bool once)
    : query_(std::move(query)),
      sink_(sink),
      client_(std::move(credentials), &signal_.stopped()),
      thread_([this, once] { run(once); }) {}

void Reflector::run(bool once) {
  constexpr double kFirstBackoffSeconds = 0.8;
  constexpr double kLastBackoffSeconds = 20;
  constexpr double kHealthySeconds = 30;
  double backoff = kFirstBackoffSeconds;
  for (double pause = 0; signal_.sleep(pause);) {
    const double started = steady_seconds();
    watch_started_ = false;
    std::optional<ApiReply> failed = resource_version_.empty() ? list() : std::nullopt;
    if (!failed && !once) failed = watch();
    if (signal_.stopped()) return;
    const bool lasted = watch_started_ && steady_seconds() - started >= kHealthySeconds;
    if (lasted) backoff = kFirstBackoffSeconds;

    // An expired version is routine, and so is a broken stream, as long as the next one starts.
    const bool expired = failed && failed->status == 410 && !once;
    if (expired) resource_version_.clear();
    const bool broke_off = failed && failed->status == 0 && watch_started_;
    if (failed && !expired && !broke_off) sink_.set_problem(failed->problem());
    if (once) return;
    pause = lasted ? 0 : backoff * uniform(1, 1.5);
    if (failed) pause = std::max(pause, std::min(failed->retry_after_seconds, 300.0));
    backoff = std::min(backoff * 2, kLastBackoffSeconds);
  }
}

std::optional<ApiReply> Reflector::list() {
  sink_.begin_list();
  ListOutcome outcome = list_objects(client_, query_, [this](const Json& object) { return sink_.add_listed(object); });
  if (outcome.failure) return std::move(outcome.failure);
  resource_version_ = outcome.resource_version;
  sink_.end_list();
  return std::nullopt;
}

std::optional<ApiReply> Reflector::watch() {
  // Shorter than client-go's, since nothing else shows that a stream has stalled.
  const int seconds = static_cast<int>(uniform(60, 120));
  std::string pending;
  std::optional<ApiReply> failed;
  const auto on_data = [&](std::string_view piece) {
    if (!std::exchange(watch_started_, true)) sink_.set_problem("");
    for (std::size_t end = 0; !failed && (end = piece.find('\n')) != std::string_view::npos;
         piece.remove_prefix(end + 1)) {
      failed = handle_event(std::exchange(pending, {}).append(piece.substr(0, end)));
    }
    pending += piece;
    if (pending.size() > kMaxFileBytes) failed = ApiReply{.status = 410};
    return !failed;
  };
  ApiReply reply =
      client_.send({.path = fmt::format("{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                        query_.url(), seconds, url_escape(resource_version_)),
                    .timeout_seconds = seconds + 10.0,
                    .on_data = on_data});
  if (failed || reply.ok()) return failed;
  return reply;
}

// An event that is not understood counts as an expired version: a list then either mends it or says what is wrong.
std::optional<ApiReply> Reflector::handle_event(std::string_view line) {
  if (trim(line).empty()) return std::nullopt;
  const auto event = Json::parse(line);
  if (!event) return ApiReply{.status = 410};
  const std::string type = (*event)["type"].text();
  const Json object = (*event)["object"];
  if (type == "ERROR") {
    resource_version_.clear();
    return ApiReply{.status = static_cast<int>(parse_int(object["code"].text()).value_or(500))};
  }
  if (type != "BOOKMARK" && !sink_.change(object, type == "DELETED")) return ApiReply{.status = 410};
  resource_version_ = object["metadata"]["resourceVersion"].text();
  return std::nullopt;
}

}  // namespace headroom
