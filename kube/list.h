// A list of objects, page by page.
#pragma once

#include <functional>
#include <string>

#include "base/document/json.h"
#include "headroom/v1/objects.pb.h"
#include "kube/api.h"

namespace headroom {

struct ListQuery {
  std::string url() const;

  std::string path;
  std::string field_selector;
  std::string label_selector;
  // From the API server's cache, and not from etcd. The cache sends no pages, but a list is never held whole.
  bool from_cache = false;
  std::string not_older_than;  // a resource version, for a list from the cache
  // How often to wait out a Retry-After before giving up.
  int retries = 0;
  Seconds timeout = 60s;  // for a page
  // A watch is renewed after one to two times this, since nothing else shows that its stream has stalled.
  Seconds watch_time = 60s;
  const std::atomic<bool>* stop = nullptr;
  // With this, pods are asked for as protobuf. Where the server sends that, they come here and not to the visitor.
  std::function<void(const v1::Pod&)> on_pod;
};

struct ListOutcome {
  std::string resource_version;
  std::optional<ApiReply> failure;
};

using ListVisitor = std::function<Status(const Json&)>;
ListOutcome list_objects(Api& api, const ListQuery& query, const ListVisitor& visit);

}  // namespace headroom
