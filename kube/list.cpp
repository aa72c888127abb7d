#include "kube/list.h"

#include <thread>

namespace headroom {
namespace {

ApiReply get_page(ApiClient& client, const std::string& url, int retries) {
  constexpr double kLongestWaitSeconds = 10;
  while (true) {
    ApiReply reply = client.send({.path = url, .timeout_seconds = 60});
    const bool told_to_wait = reply.status == 429 || (reply.status >= 500 && reply.retry_after_seconds > 0);
    if (!told_to_wait || retries-- == 0 || reply.retry_after_seconds > kLongestWaitSeconds) return reply;
    std::this_thread::sleep_for(std::chrono::duration<double>(std::max(reply.retry_after_seconds, 1.0)));
  }
}

}  // namespace

std::string ListQuery::url() const {
  std::string text = path + "?";
  if (!field_selector.empty()) text += "fieldSelector=" + url_escape(field_selector) + "&";
  if (!label_selector.empty()) text += "labelSelector=" + url_escape(label_selector) + "&";
  return text;
}

ListOutcome list_objects(ApiClient& client, const ListQuery& query, const std::function<Status(const Json&)>& visit) {
  const auto failed = [](const std::string& why) { return ListOutcome{.failure = ApiReply{.body = why}}; };
  for (std::string token;;) {
    const std::string url = fmt::format("{}limit={}{}{}", query.url(), query.page_size,
                                        token.empty() ? "" : "&continue=", url_escape(token));
    ApiReply reply = get_page(client, url, query.retries);
    if (!reply.ok()) return {.failure = std::move(reply)};
    const auto page = Json::parse(reply.body);
    if (!page || !(*page)["metadata"].is_object()) return failed("the reply is no Kubernetes list");
    for (const Json& item : (*page)["items"].items()) {
      if (const Status status = visit(item); !status) return failed(status.error().message);
    }
    const std::string next = (*page)["metadata"]["continue"].text();
    if (next.empty()) return {(*page)["metadata"]["resourceVersion"].text()};
    if (next == token) return failed("the server repeats a page");
    token = next;
  }
}

}  // namespace headroom
