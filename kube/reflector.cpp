#include "kube/reflector.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace headroom {

Reflector::Reflector(std::unique_ptr<Api> api, ListQuery query, ObjectSink& sink, bool once, const Clock& clock)
    : query_(std::move(query)), sink_(sink), api_(std::move(api)), clock_(clock), thread_([this, once] {
        run(once);
      }) {}

void Reflector::run(bool once) {
  constexpr Seconds kFirstBackoff = 800ms;
  constexpr Seconds kLastBackoff = 20s;
  query_.stop = &signal_.stopped();
  Seconds backoff = kFirstBackoff;
  for (Seconds pause = 0s; clock_.sleep(signal_, pause);) {
    const Uptime started = clock_.steady();
    watch_started_ = false;
    std::optional<ApiReply> failed = resource_version_.empty() ? list() : std::nullopt;
    if (!failed && !once) failed = watch();
    if (signal_.stopped()) return;
    const bool lasted = watch_started_ && clock_.steady() - started >= query_.watch_time / 2;
    if (lasted) backoff = kFirstBackoff;

    // An expired version is routine, and so is a broken stream, as long as the next one starts.
    const bool expired = failed && failed->status == 410 && !once;
    // Another server's cache may be behind, and a list from it would take the sink back in time.
    if (expired) query_.not_older_than = std::exchange(resource_version_, "");
    if (resource_version_.empty()) sink_.expire();
    const bool broke_off = failed && failed->status == 0 && watch_started_;
    if (failed && !expired && !broke_off) sink_.set_problem(failed->problem());
    if (once) return;
    pause = lasted ? 0s : backoff * uniform(1, 1.5);
    if (failed) pause = std::max(pause, std::min<Seconds>(failed->retry_after, 5min));
    backoff = std::min(backoff * 2, kLastBackoff);
  }
}

std::optional<ApiReply> Reflector::list() {
  sink_.begin_list();
  ListOutcome outcome = list_objects(*api_, query_, [this](const Json& object) { return sink_.add_listed(object); });
  // After a restore of etcd, no server will reach that version.
  query_.not_older_than.clear();
  if (outcome.failure) return std::move(outcome.failure);
  resource_version_ = outcome.resource_version;
  sink_.end_list();
  return std::nullopt;
}

std::optional<ApiReply> Reflector::watch() {
  const int seconds = static_cast<int>(query_.watch_time.count() * uniform(1, 2));
  const Seconds patience = Seconds(seconds) + std::min<Seconds>(query_.watch_time / 2, 10s);
  const Uptime started = uptime();
  std::string pending;
  std::optional<ApiReply> failed;
  const auto on_data = [&](std::string_view piece) {
    // After a stall, the start of a stream proves nothing.
    const bool recovers = stalled_ ? !piece.empty() : !watch_started_;
    watch_started_ = true;
    if (recovers) sink_.set_problem("");
    stalled_ = stalled_ && !recovers;
    for (std::size_t end = 0; !failed && (end = piece.find('\n')) != std::string_view::npos;
         piece.remove_prefix(end + 1)) {
      failed = handle_event(std::exchange(pending, {}).append(piece.substr(0, end)));
    }
    pending += piece;
    if (pending.size() > kMaxFileBytes) failed = ApiReply{.status = 410};
    return !failed;
  };
  ApiReply reply =
      api_->send({.path = fmt::format("{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                      query_.url(), seconds, url_escape(resource_version_)),
                  .timeout = patience,
                  .on_data = on_data,
                  .stop = query_.stop,
                  .sleeps = true});
  const bool stalls = !failed && !reply.ok() && uptime() - started >= patience;
  if (std::exchange(stalled_, stalls) && reply.ok()) sink_.set_problem("");
  if (stalls) sink_.set_problem("the watch has stalled");
  if (failed || reply.ok()) return failed;
  return reply;
}

// An event that is not understood counts as an expired version: a list then either fixes it or says what is wrong.
std::optional<ApiReply> Reflector::handle_event(std::string_view line) {
  if (trim(line).empty()) return std::nullopt;
  const auto event = Json::parse(line);
  if (!event) return ApiReply{.status = 410};
  const std::string type = (*event)["type"].text();
  const Json object = (*event)["object"];
  if (type == "ERROR") {
    const auto status = static_cast<int>(parse_int(object["code"].text()).value_or(500));
    // An expired version is kept until the next list has been told to be no older.
    if (status != 410) resource_version_.clear();
    return ApiReply{.status = status};
  }
  if (type != "BOOKMARK" && !sink_.change(object, type == "DELETED")) return ApiReply{.status = 410};
  resource_version_ = object["metadata"]["resourceVersion"].text();
  return std::nullopt;
}

}  // namespace headroom
