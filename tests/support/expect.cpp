#include "tests/support/expect.h"

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/document/json.h"
#include "base/text.h"
#include "model/names.h"
#include "model/snapshot.h"
#include "summary/annotation.h"

namespace headroom {
namespace {

bool text_matches(const std::string& actual, std::string_view expected) {
  if (expected.starts_with("...")) return contains(actual, expected.substr(3, expected.size() - 6));
  return actual == expected || (expected.ends_with('i') && actual == std::to_string(quantity(expected).value()));
}

std::string first_difference(const Json& actual, const Json& expected) {
  if (actual.is_null() != expected.is_null()) return actual.is_null() ? " is absent" : " is present";
  if (actual.is_array() != expected.is_array() || actual.is_object() != expected.is_object()) return " is another kind";
  const std::vector<Json> have = actual.items();
  const std::vector<Json> want = expected.items();
  if (have.size() != want.size()) return fmt::format(" has {} items, not {}", have.size(), want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (const auto found = first_difference(have[i], want[i]); !found.empty()) return fmt::format("[{}]{}", i, found);
  }
  for (const auto& [key, value] : expected.members()) {
    if (const auto found = first_difference(actual[key], value); !found.empty()) return "." + key + found;
  }
  return text_matches(actual.text(), expected.text()) ? "" : " is " + actual.text() + ", not " + expected.text();
}

// A misspelt key would otherwise pass for an absent field.
void check_keys(const google::protobuf::Descriptor& type, const Json& expected) {
  for (const Json& item : expected.items()) check_keys(type, item);
  for (const auto& [key, value] : expected.members()) {
    const google::protobuf::FieldDescriptor* field = nullptr;
    for (int i = 0; i < type.field_count(); ++i) field = type.field(i)->json_name() == key ? type.field(i) : field;
    if (field == nullptr) throw std::runtime_error(fmt::format("{} has no field {}", type.name(), key));
    if (field->message_type() != nullptr && !field->is_map()) check_keys(*field->message_type(), value);
  }
}

v1::Snapshot snapshot_with(Scene scene, const std::string& layer) {
  scene.push_back(layer);
  return scene_snapshot(scene);
}

}  // namespace

std::string mismatch(const google::protobuf::Message& actual, const std::string& expected) {
  check_keys(*actual.GetDescriptor(), must(Json::parse_document(expected)));
  return first_difference(must(Json::parse(to_json(actual, JsonStyle::kAnswerLine))),
                          must(Json::parse_document(expected)));
}

v1::Report report_of(const v1::Snapshot& snapshot) { return Analysis(snapshot).report; }

v1::Fit fit_of(const v1::Snapshot& snapshot, const Pod& pod, std::optional<std::int64_t> writes_bytes) {
  return check_fit(Analysis(snapshot).facts, pod, writes_bytes);
}

Node published_node(const Analysis& analysis, const std::string& name) {
  v1::Node object = analysis.node.capture().node();
  object.mutable_metadata()->set_name(name);
  for (const auto& [resource, amount] : analysis.node.allocatable)
    (*object.mutable_status()->mutable_allocatable())[resource] = amount.str();
  (*object.mutable_metadata()->mutable_annotations())[kReportAnnotation] =
      to_json(summarize(analysis), JsonStyle::kCompact);
  merge_yaml("status: {conditions: [{type: CpuRequestsMisaccounted, lastHeartbeatTime: '1970-01-01T00:01:00Z'}]}",
             object);
  return must(Node::parse(object));
}

void check_reports(const Scene& scene, std::initializer_list<ReportRow> rows) {
  for (const ReportRow& row : rows) {
    INFO(row.name);
    const v1::Report report = report_of(snapshot_with(scene, row.given));
    CHECK(mismatch(report, row.expected) == "");
    for (const v1::Finding& finding : report.findings()) {
      CHECK_FALSE(finding.evidence().empty());
      CHECK_FALSE(finding.fix().empty());
    }
  }
}

void check_fits(const Scene& scene, std::initializer_list<FitRow> rows) {
  for (const FitRow& row : rows) {
    INFO(row.name);
    CHECK(mismatch(fit_of(snapshot_with(scene, row.given), scene_pod(row.pod), row.writes_bytes), row.expected) == "");
  }
}

v1::Report Timeline::at(double seconds, v1::Snapshot snapshot) {
  snapshot.set_origin(v1::Snapshot::AGENT);
  *snapshot.mutable_time() = to_timestamp(from_unix(kStart + seconds));
  *snapshot.mutable_history() = history_;
  const Analysis analysis(std::move(snapshot));
  history_ = analysis.history;
  return analysis.report;
}

}  // namespace headroom
