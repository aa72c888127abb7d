#include <set>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/resources.h"

namespace headroom {
namespace {

using Preview = v1::NodePreview;

Span verdict_label(Preview::Verdict verdict) {
  return {Preview::Verdict_Name(verdict) + "  ", verdict == Preview::SAFE     ? Ink::kGreen
                                                 : verdict == Preview::BREAKS ? Ink::kRed
                                                                              : Ink::kYellow};
}

void render_allocatable(const Preview& node, Page& page) {
  using Figures = Preview::Allocatable;
  std::vector<Row> rows{{"allocatable", "before", "after"}};
  const auto add = [&](const std::string& name, auto text_of) {
    const std::string before = text_of(node.before());
    const std::string after = text_of(node.after());
    if (before != "?" || after != "?")
      rows.push_back({name, before, {after, after == before ? Ink::kPlain : Ink::kYellow}});
  };
  add("CPU", [](const Figures& each) { return or_unknown(each.has_cpu_millis(), format_millis(each.cpu_millis())); });
  add("whole CPUs",
      [](const Figures& each) { return or_unknown(each.has_exclusive_cpus(), std::to_string(each.exclusive_cpus())); });
  add("memory",
      [](const Figures& each) { return or_unknown(each.has_memory_bytes(), format_bytes(each.memory_bytes())); });
  std::map<std::string, std::int64_t> sizes(node.before().hugepages().begin(), node.before().hugepages().end());
  sizes.insert(node.after().hugepages().begin(), node.after().hugepages().end());
  for (const auto& size : sizes) {
    add(size.first, [&](const Figures& each) {
      return format_bytes(each.hugepages().contains(size.first) ? each.hugepages().at(size.first) : 0);
    });
  }
  add("disk", [](const Figures& each) {
    return or_unknown(each.has_ephemeral_storage_bytes(), format_bytes(each.ephemeral_storage_bytes()));
  });
  add("pods", [](const Figures& each) { return or_unknown(each.has_pods(), std::to_string(each.pods())); });
  page.table("<>>", rows);
}

// All but its pods, so that like nodes read the same.
void render_outcome(const Preview& node, Page& page) {
  const auto faults = std::ranges::count(node.reasons(), false, &Preview::Reason::has_pod);
  if (faults > 0) page.line({{"  The kubelet would not start.", Ink::kRed}});
  for (int i = 0; i < faults; ++i) {
    page.paragraph({"  " + node.reasons(i).code() + ": ", Ink::kRed}, node.reasons(i).message());
    if (i + 1 == faults || node.reasons(i + 1).fix() != node.reasons(i).fix())
      page.paragraph({"  Fix: ", Ink::kGreen}, node.reasons(i).fix());
  }
  if (!node.checkpoints_to_remove().empty())
    page.paragraph(
        "  ", fmt::format("Without {}:",
                          join({node.checkpoints_to_remove().begin(), node.checkpoints_to_remove().end()}, " and ")));
  if (!node.dropped_thresholds().empty()) {
    page.paragraph({"  Thresholds dropped: ", Ink::kRed},
                   join({node.dropped_thresholds().begin(), node.dropped_thresholds().end()}));
    page.paragraph({"  Fix: ", Ink::kGreen}, "Name every signal in evictionHard, or set mergeDefaultEvictionSettings.");
  }
  for (const auto& [label, findings] :
       {std::pair("  Would appear: ", &node.new_findings()), {"  Would clear: ", &node.cleared_findings()}}) {
    std::set<std::string> ids;
    for (const v1::Finding& each : *findings) ids.insert(each.id());
    if (!ids.empty()) page.paragraph(label, join({ids.begin(), ids.end()}));
  }
  for (const std::string& what : node.unknown()) page.paragraph({"  Could not tell: ", Ink::kYellow}, what);
  if (node.has_after()) render_allocatable(node, page);
  for (const std::string& what : node.not_checked()) page.paragraph({"  Not checked: ", Ink::kDim}, {what, Ink::kDim});
}

void render_displaced(const std::vector<const Preview*>& nodes, Page& page) {
  constexpr int kMostListed = 10;
  int count = 0;
  for (const Preview* node : nodes) {
    for (const Preview::Reason& reason : node->reasons()) {
      if (!reason.has_pod() || ++count > kMostListed) continue;
      page.paragraph({"  Would not fit: ", Ink::kRed},
                     fmt::format("{}{} ({}): {}", reason.pod(), nodes.size() > 1 ? " on " + node->name() : "",
                                 reason.code(), reason.message()));
    }
  }
  if (count > kMostListed) page.line({fmt::format("  and {} more", count - kMostListed)});
  if (count > 0)
    page.paragraph({"  Fix: ", Ink::kGreen}, "Drain first. A kubelet that restarts may reject such a pod, for good.");
}

}  // namespace

void render_restart(const v1::NodePreview& node, Page& page) {
  page.heading(
      {verdict_label(node.verdict()), {"An edit of the kubelet's configuration waits for its restart", Ink::kBold}});
  render_displaced({&node}, page);
  render_outcome(node, page);
}

void render_preview(const v1::Preview& preview, Page& page) {
  const auto count = [&](Preview::Verdict verdict) {
    return std::ranges::count(preview.nodes(), verdict, &Preview::verdict);
  };
  page.paragraph(verdict_label(preview.verdict()),
                 {fmt::format("{}: {} would break, {} safe, {} unknown{}", count_of(preview.nodes_size(), "node"),
                              count(Preview::BREAKS), count(Preview::SAFE), count(Preview::UNKNOWN),
                              preview.verdict() == Preview::SAFE ? assuming(preview.assumed()) : ""),
                  Ink::kBold});
  page.list("Could not tell", preview.unknown(), Ink::kYellow);
  std::vector<std::vector<const Preview*>> groups;
  std::map<std::pair<std::string, bool>, std::size_t> by_outcome;
  for (const Preview& node : preview.nodes()) {
    Page outcome(Terminal{});
    render_outcome(node, outcome);
    const auto [entry, added] = by_outcome.try_emplace({outcome.text(), node.displaced_pods().empty()}, groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(&node);
  }
  for (const std::vector<const Preview*>& nodes : groups) {
    std::vector<std::string> names(nodes.size());
    std::ranges::transform(nodes, names.begin(), &Preview::name);
    page.line({});
    page.paragraph(verdict_label(nodes.front()->verdict()),
                   {names.front().empty() ? "the node" : join_some(names, 5), Ink::kBold});
    render_displaced(nodes, page);
    render_outcome(*nodes.front(), page);
  }
  page.list("Assumptions", preview.assumptions());
  render_not_checked(preview.not_checked(), page);
}

}  // namespace headroom
