// Checks messages against the few fields that a test spells out in YAML.
//
// A mapping names some of the fields, and a list all of the items. `null` is a field that exists and is absent, 2Gi
// stands for its number of bytes, and "...words..." is text that holds those words.
#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <optional>
#include <string>

#include "analysis/analyze.h"
#include "headroom/v1/fit.pb.h"
#include "headroom/v1/report.pb.h"
#include "tests/support/scene.h"

namespace headroom {

// Empty if `actual` is as expected; otherwise the first difference.
std::string mismatch(const google::protobuf::Message& actual, const std::string& expected);

// Empty if there is none.
template <class Outcome>
std::string error_of(const Outcome& outcome) {
  return outcome ? "" : outcome.error().message;
}

v1::Report report_of(const v1::Snapshot& snapshot);
v1::Fit fit_of(const v1::Snapshot& snapshot, const Pod& pod, std::optional<std::int64_t> writes_bytes = {});

// The Node as the API server holds it after the agent's write.
inline constexpr Instant kPublishedAt(1min);
Node published_node(const Analysis& analysis, const std::string& name = "w0");

struct ReportRow {
  std::string name;
  std::string given;  // a layer on top of the table's scene
  std::string expected;
};
void check_reports(const Scene& scene, std::initializer_list<ReportRow> rows);

struct FitRow {
  std::string name;
  std::string given;
  std::string pod;
  std::string expected;
  std::optional<std::int64_t> writes_bytes;
};
void check_fits(const Scene& scene, std::initializer_list<FitRow> rows);

// A node as the agent sees it: each sample has the history of those before it.
class Timeline {
 public:
  static constexpr double kStart = 1.7e9;

  v1::Report at(double seconds, const Scene& scene) { return at(seconds, scene_snapshot(scene)); }
  v1::Report at(double seconds, v1::Snapshot snapshot);

 private:
  v1::History history_;
};

}  // namespace headroom
