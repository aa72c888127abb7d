// Each command's answer, for people. Pure.
#pragma once

#include <algorithm>

#include "base/instant.h"
#include "cli/page.h"
#include "headroom/v1/fit.pb.h"
#include "headroom/v1/fleet.pb.h"
#include "headroom/v1/planning.pb.h"
#include "headroom/v1/report.pb.h"
#include "model/verdict.h"

namespace headroom {

using Lines = google::protobuf::RepeatedPtrField<std::string>;
using Fixes = google::protobuf::RepeatedPtrField<v1::Fix>;

inline constexpr const char* kWhatAnAgentAdds =
    "An agent would add forecasts, whole cores and NUMA, and what the host uses. To install one, from Headroom's "
    "source: "
    "helm install headroom packaging/helm/headroom --namespace headroom --create-namespace";

// An edit that would break the node counts as a warning.
Verdict verdict_of(const v1::Report& report);
Verdict verdict_of(const v1::Fleet& fleet);
// OK, UNKNOWN, WARNING or CRITICAL.
std::string verdict_name(const v1::Report& report);
std::string verdict_name(const v1::Fleet& fleet);
Span status_label(const std::string& name);

// `live` is for a report that is watched, which shows every signal's course.
void render_report(const v1::Report& report, bool verbose, bool live, Page& page);
void render_accounts(const v1::Report& report, Page& page);
// One that holds only what the Node's annotation does.
void render_published_report(const v1::Report& report, Page& page);
void render_findings(const v1::Report& report, bool verbose, Page& page);
void render_failed_sources(const v1::Report& report, Page& page);
void render_not_checked(const Lines& lines, Page& page);
// `advice` stands in where no fix was found. `manifest` is the file that was asked about, if any.
void render_fixes(const Fixes& fixes, const std::string& advice, Page& page, const std::string& manifest = "");
// For the end of a verdict's line: ", assuming that ...", or nothing.
std::string assuming(const Lines& assumed);
void render_cpus(const v1::Report& report, bool verbose, Page& page);
void render_signals(const v1::Report& report, bool all, Page& page);
void render_storage(const v1::Report& report, bool verbose, Page& page);

void render_fit(const v1::Fit& fit, const std::string& manifest, Page& page);
void render_forecast(const v1::SeriesForecast& forecast, Seconds horizon, Page& page);
// Of a large fleet only the nodes that need attention, unless `all` are asked for.
void render_fleet(const v1::Fleet& fleet, bool all, Page& page);
void render_drain(const v1::Drain& drain, Page& page);
void render_drains(const v1::Drains& drains, Page& page);
void render_where(const v1::Where& where, const std::string& manifest, Page& page);
void render_explanation(const v1::PodExplanation& explanation, Page& page);
void render_preview(const v1::Preview& preview, Page& page);
void render_restart(const v1::NodePreview& node, Page& page);
void render_plan(const v1::Plan& plan, Page& page);

Ink verdict_ink(v1::Fit::Verdict verdict);
Ink severity_ink(v1::Finding::Severity severity);
// "in 4m10s (3m30s to 5m)"
std::string describe_time_left(double seconds, std::optional<double> earliest, std::optional<double> latest);

// Each item joins the first group whose first item is like it.
template <class Item, class Alike>
std::vector<std::vector<const Item*>> group_alike(const google::protobuf::RepeatedPtrField<Item>& items, Alike alike) {
  std::vector<std::vector<const Item*>> groups;
  for (const Item& item : items) {
    const auto group = std::ranges::find_if(groups, [&](const auto& each) { return alike(*each.front(), item); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&item);
  }
  return groups;
}

// "?" for a figure that is not known.
inline std::string or_unknown(bool known, const std::string& text) { return known ? text : "?"; }

}  // namespace headroom
