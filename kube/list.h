// A list of objects, page by page.
#pragma once

#include <functional>
#include <string>

#include "document/json.h"
#include "kube/client.h"

namespace headroom {

struct ListQuery {
  std::string url() const;

  std::string path;
  std::string field_selector;
  std::string label_selector;
  int page_size = 500;
  // How often to wait out a Retry-After before giving up.
  int retries = 0;
};

struct ListOutcome {
  std::string resource_version;
  std::optional<ApiReply> failure;
};

ListOutcome list_objects(ApiClient& client, const ListQuery& query, const std::function<Status(const Json&)>& visit);

}  // namespace headroom
