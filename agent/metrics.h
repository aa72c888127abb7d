// A report as Prometheus metrics. They are made anew for each scrape, so a series goes when its pod goes. Pure.
#pragma once

#include <cstdint>
#include <string>

#include "headroom/v1/report.pb.h"

namespace headroom {

inline constexpr int kMostFindingSeries = 100;
inline constexpr int kMostPodSeries = 20;

struct AgentCounts {
  std::uint64_t writes_ok = 0;
  std::uint64_t writes_failed = 0;
  std::size_t watchers = 0;
};

// An unknown figure has no series.
std::string render_metrics(const v1::Report& report, const AgentCounts& counts);

}  // namespace headroom
