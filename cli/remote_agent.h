// A node's agent, reached through the API server.
#pragma once

#include "cli/cluster_source.h"

namespace headroom {

class RemoteAgent {
 public:
  RemoteAgent(ApiClient* api, v1::Fleet::Node row) : api_(api), row_(std::move(row)) {}
  RemoteAgent(ClusterSource& source, const ClusterNode& cluster_node)
      : RemoteAgent(source.api().value_or(nullptr), source.report_of(cluster_node)) {}

  // A failure names the rights that are missing.
  Result<v1::Report> report() const;
  Result<v1::Snapshot> snapshot() const;

  // What the Node's annotation holds, with a note of `why` it is no more. Fails unless that is fresh, or
  // is the last word of an agent that was evicted.
  Result<v1::Report> published_report(const Error& why) const;
  const v1::NodeSummary& summary() const { return row_.report(); }

 private:
  Result<std::string> fetch(const char* what) const;

  ApiClient* api_;
  v1::Fleet::Node row_;
};

// Each gives whole sentences.
std::string describe_agent_eviction(const v1::Fleet::Node& row);
std::string describe_published(const v1::NodeSummary::Forecast& forecast);

}  // namespace headroom
