#include "kube/list.h"

#include <thread>
#include <utility>

#include "base/document/list_stream.h"
#include "kube/pod_wire.h"

namespace headroom {
namespace {

ApiReply ask_for_page(Api& api, const ListQuery& query, ApiRequest request, const ListVisitor& visit,
                      std::optional<ListPage>& page) {
  ListStream json(visit, [&](const Json& rest) {
    if (const Json metadata = rest["metadata"]; metadata.is_object())
      page = {metadata["resourceVersion"].text(), metadata["continue"].text()};
    return Status();
  });
  PodListStream pods(query.on_pod);
  Status status;
  std::optional<bool> is_json;
  request.on_data = [&](std::string_view piece) {
    if (piece.empty()) return true;
    if (!is_json) is_json = !request.prefers_protobuf || piece.starts_with('{');
    status = *is_json ? json.feed(piece) : pods.feed(piece);
    return static_cast<bool>(status);
  };
  ApiReply reply = api.send(request);
  if (reply.ok() && status && is_json == false) status = pods.finish().to(page.emplace());
  return status ? reply : ApiReply{.body = status.error().message};
}

ApiReply get_page(Api& api, const ListQuery& query, const std::string& url, const ListVisitor& visit,
                  std::optional<ListPage>& page) {
  constexpr Seconds kLongestWait = 5min;
  ApiRequest request{
      .path = url, .timeout = query.timeout, .stop = query.stop, .prefers_protobuf = static_cast<bool>(query.on_pod)};
  for (int retries = query.retries;; --retries) {
    ApiReply reply = ask_for_page(api, query, request, visit, page);
    const bool told_to_wait = reply.status == 429 || (reply.status >= 500 && reply.retry_after > 0s);
    if (told_to_wait && retries > 0 && reply.retry_after <= kLongestWait) {
      std::this_thread::sleep_for(std::max<Seconds>(reply.retry_after, 1s));
    } else if (!is_protobuf(reply.body) || !std::exchange(request.prefers_protobuf, false)) {
      // A refusal in protobuf is asked for again, to have its words.
      return reply;
    }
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
    std::optional<ListPage> page;
    ApiReply reply = get_page(api, query, query.url() + "limit=500" + from, visit, page);
    if (!reply.ok()) return {.failure = std::move(reply)};
    if (!page) return failed("the reply is no Kubernetes list");
    if (page->next.empty()) return {page->resource_version};
    if (page->next == token) return failed("the server repeats a page");
    token = page->next;
  }
}

}  // namespace headroom
