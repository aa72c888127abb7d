#include "kube/list.h"

#include <thread>

#include "base/document/list_stream.h"

namespace headroom {
namespace {

// Its items are visited as they arrive. `rest` gets the list without them.
ApiReply get_page(Api& api, const ListQuery& query, const std::string& url, const ListVisitor& visit, Json& rest) {
  constexpr Seconds kLongestWait = 5min;
  for (int retries = query.retries;; --retries) {
    ListStream stream(visit, [&](const Json& json) {
      rest = json;
      return Status();
    });
    Status status;
    const auto on_data = [&](std::string_view piece) { return static_cast<bool>(status = stream.feed(piece)); };
    ApiReply reply = api.send({.path = url, .timeout = query.timeout, .on_data = on_data, .stop = query.stop});
    if (!status) return {.body = status.error().message};
    const bool told_to_wait = reply.status == 429 || (reply.status >= 500 && reply.retry_after > 0s);
    if (!told_to_wait || retries == 0 || reply.retry_after > kLongestWait) return reply;
    std::this_thread::sleep_for(std::max<Seconds>(reply.retry_after, 1s));
  }
}

std::string version_parameters(const ListQuery& query) {
  if (!query.from_cache) return "";
  if (query.not_older_than.empty()) return "&resourceVersion=0";
  return "&resourceVersionMatch=NotOlderThan&resourceVersion=" + url_escape(query.not_older_than);
}

}  // namespace

std::string ListQuery::url() const {
  std::string text = path + "?";
  if (!field_selector.empty()) text += "fieldSelector=" + url_escape(field_selector) + "&";
  if (!label_selector.empty()) text += "labelSelector=" + url_escape(label_selector) + "&";
  return text;
}

ListOutcome list_objects(Api& api, const ListQuery& query, const ListVisitor& visit) {
  const auto failed = [](const std::string& why) { return ListOutcome{.failure = ApiReply{.body = why}}; };
  for (std::string token;;) {
    const std::string from = token.empty() ? version_parameters(query) : "&continue=" + url_escape(token);
    Json page;
    ApiReply reply = get_page(api, query, query.url() + "limit=500" + from, visit, page);
    if (!reply.ok()) return {.failure = std::move(reply)};
    if (!page["metadata"].is_object()) return failed("the reply is no Kubernetes list");
    const std::string next = page["metadata"]["continue"].text();
    if (next.empty()) return {page["metadata"]["resourceVersion"].text()};
    if (next == token) return failed("the server repeats a page");
    token = next;
  }
}

}  // namespace headroom
