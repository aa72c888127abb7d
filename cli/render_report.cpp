#include <fmt/format.h>

#include "analysis/memory/oom_kills.h"
#include "analysis/pressure/incidents.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

v1::Finding::Severity worst_severity(const v1::Report& report) {
  const bool breaks = report.after_restart().verdict() == v1::NodePreview::BREAKS;
  v1::Finding::Severity worst = breaks ? v1::Finding::WARNING : v1::Finding::SEVERITY_UNSPECIFIED;
  for (const v1::Finding& each : report.findings()) worst = std::max(worst, each.severity());
  return worst;
}

bool has_failed_source(const v1::Report& report) {
  return std::ranges::count(report.sources(), v1::Source::FAILED, &v1::Source::state) > 0;
}

void render_timeline(const v1::Report& report, bool verbose, Page& page) {
  constexpr int kMostListed = 10;
  std::vector<Row> rows{{"from", "for", "finding", ""}};
  for (int index = verbose ? 0 : std::max(report.timeline_size() - kMostListed, 0); index < report.timeline_size();
       ++index) {
    const v1::Episode& each = report.timeline(index);
    rows.push_back({format_instant(to_instant(each.started())),
                    each.has_ended() ? format_duration(to_instant(each.ended()) - to_instant(each.started())) : "now",
                    {each.id(), each.critical() ? Ink::kRed : Ink::kYellow},
                    each.pod() + (each.has_ended() && (verbose || !each.has_pod()) ? " " + each.message() : "")});
  }
  // Findings that still stand are told above.
  if (std::ranges::none_of(report.timeline(), &v1::Episode::has_ended)) return;
  page.heading({{"Timeline", Ink::kBold}});
  page.table("<><<", rows);
}

void render_title(const v1::Report& report, std::vector<std::string> facts, Page& page) {
  const std::string findings = !report.findings().empty()   ? ": " + count_of(report.findings_size(), "finding")
                               : report.has_after_restart() ? ": an edit waits for the kubelet's restart"
                               : has_failed_source(report) || !report.not_checked().empty()
                                   ? ": no findings in what could be read"
                                   : ": no findings";
  page.paragraph(status_label(verdict_name(report)),
                 {(report.node_name().empty() ? "Node" : "Node " + report.node_name()) + findings, Ink::kBold});
  if (!report.kubernetes_version().empty()) facts.push_back("Kubernetes " + report.kubernetes_version());
  if (const v1::TopologySummary& topology = report.topology(); report.has_topology()) {
    facts.push_back(fmt::format("{} in {} on {}", count_of(topology.cpus(), "CPU"), count_of(topology.cores(), "core"),
                                count_of(topology.numa_nodes(), "NUMA node")));
  }
  if (report.has_time()) facts.push_back(format_instant(to_instant(report.time())));
  page.paragraph("", {join(facts, " · "), Ink::kDim});
}

// Reserved CPUs that are in the shared pool never count as left, so it is then larger.
bool takes_last_shared_cpu(const v1::CpuReport& cpu) {
  const auto shared = CpuSet::parse(cpu.shared_cpus());
  return cpu.exclusive_cpus_now() > 0 && shared && shared->size() == cpu.exclusive_cpus_now();
}

void render_comparison(const v1::Report& report, Page& page) {
  const v1::CpuReport& cpu = report.cpu();
  const v1::StorageReport& storage = report.storage();
  std::vector<Row> rows{{"", "advertised", "real", ""}};
  const auto add = [&](const char* name, const std::string& advertised, const std::string& real,
                       const std::string& note) {
    rows.push_back(
        {name, advertised, {real, real == advertised || real == "?" ? Ink::kPlain : Ink::kYellow}, {note, Ink::kDim}});
  };
  if (cpu.has_exclusive_cpus_now() && cpu.policy() == "static") {
    std::vector<std::string> notes;
    if (cpu.has_largest_container_cpus())
      notes.push_back(fmt::format("at most {} in one container", cpu.largest_container_cpus()));
    if (cpu.exclusive_cpus_corrected() > cpu.exclusive_cpus_now())
      notes.push_back(fmt::format("{} without the phantoms", cpu.exclusive_cpus_corrected()));
    if (takes_last_shared_cpu(cpu)) notes.emplace_back("leave some shared, or the kubelet cannot restart");
    add("Whole CPUs left",
        or_unknown(cpu.has_requested_millis(),
                   std::to_string(std::max<std::int64_t>(cpu.allocatable_millis() - cpu.requested_millis(), 0) / 1000)),
        std::to_string(cpu.exclusive_cpus_now()), join(notes, "; "));
  }
  if (const v1::MemoryReport& memory = report.memory(); memory.has_corrected_allocatable_bytes())
    add("Allocatable memory", format_bytes(memory.allocatable_bytes()),
        format_bytes(memory.corrected_allocatable_bytes()), "");
  if (storage.has_allocatable_bytes() && (storage.has_corrected_allocatable_bytes() || storage.has_writable_bytes())) {
    add("Allocatable disk", format_bytes(storage.allocatable_bytes()),
        or_unknown(storage.has_corrected_allocatable_bytes(), format_bytes(storage.corrected_allocatable_bytes())),
        storage.has_writable_bytes() ? format_bytes(storage.writable_bytes()) + " can still be written" : "");
  }
  if (rows.size() == 1) return;
  page.line({});
  page.table("<>><", rows, 0);
}

void render_use(const v1::Report& report, Page& page) {
  const v1::CpuReport& cpu = report.cpu();
  const v1::MemoryReport& memory = report.memory();
  std::vector<std::string> cpus;
  if (cpu.phantom_millis() > 0)
    cpus.push_back(format_millis(cpu.phantom_millis()) + " of what is requested is phantom: it runs on reserved CPUs");
  std::vector<std::string> host;
  if (cpu.has_host_millis())
    host.push_back(fmt::format("{} of CPU, with {} reserved", format_millis(cpu.host_millis()),
                               format_millis(cpu.reserved_millis())));
  if (memory.has_host_bytes())
    host.push_back(fmt::format("{} of memory, with {} reserved", format_bytes(memory.host_bytes()),
                               format_bytes(memory.reserved_bytes())));
  if (!cpus.empty() || !host.empty()) page.line({});
  if (!cpus.empty()) page.paragraph("CPU: ", join(cpus));
  if (!host.empty()) page.paragraph("The host uses ", join(host, "; "));
}

void render_numa(const v1::Report& report, Page& page) {
  if (report.numa().empty()) return;
  page.heading({{"Memory and devices", Ink::kBold}, {"  for pods that are aligned to NUMA nodes", Ink::kDim}});
  std::vector<Row> rows{{"", "resource", "free", "of", ""}};
  for (const v1::NumaResources& numa : report.numa()) {
    std::string name = fmt::format("NUMA {}", numa.id());
    for (const v1::NumaResources::Resource& each : numa.resources()) {
      const auto amount = [&](std::int64_t value) {
        return contains(each.name(), "/") ? std::to_string(value) : format_bytes(value);
      };
      const bool grouped = each.name() == "memory" && numa.has_memory_group();
      rows.push_back({std::exchange(name, ""),
                      each.name(),
                      amount(each.free()),
                      amount(each.allocatable()),
                      {grouped ? "only with NUMA " + numa.memory_group() + " together" : "", Ink::kDim}});
    }
  }
  page.table("<<>><", rows);
}

void render_overheads(const v1::Report& report, Page& page) {
  if (report.overheads().empty()) return;
  page.heading({{"Overhead", Ink::kBold}});
  std::vector<Row> rows{{"pod", "class", "declared", "measured", "inseparable", "guest"}};
  std::vector<std::string> notes;
  for (const v1::Overhead& each : report.overheads()) {
    rows.push_back({each.pod(), each.runtime_class(),
                    format_millis(each.declared_cpu_millis()) + ", " + format_bytes(each.declared_memory_bytes()),
                    or_unknown(each.has_measured_cpu_millis(), format_millis(each.measured_cpu_millis())) + ", " +
                        or_unknown(each.has_measured_memory_bytes(), format_bytes(each.measured_memory_bytes())),
                    each.has_inseparable_memory_bytes() ? format_bytes(each.inseparable_memory_bytes()) : "",
                    each.has_guest_vcpus()
                        ? count_of(each.guest_vcpus(), "vCPU") + ", " + format_bytes(each.guest_memory_bytes())
                        : ""});
    for (const std::string& note : each.notes()) {
      if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
    }
  }
  page.table("<<>>>>", rows);
  for (const std::string& note : notes) page.paragraph("  ", {note, Ink::kDim});
}

std::vector<std::string> finding_titles(const google::protobuf::RepeatedPtrField<v1::Finding>& findings) {
  std::vector<std::string> titles;
  const auto same_id = [](const v1::Finding& a, const v1::Finding& b) { return a.id() == b.id(); };
  for (const auto& group : group_alike(findings, same_id)) {
    std::vector<std::string> pods(group.size());
    std::ranges::transform(group, pods.begin(), &v1::Finding::pod);
    titles.push_back(group.front()->id() + " " + join_some(pods, 5));
  }
  return titles;
}

void render_incidents(const v1::Report& report, bool verbose, Page& page) {
  const auto list_last = [&](const char* title, std::vector<std::string> lines) {
    if (!verbose && lines.size() > 3) lines.erase(lines.begin(), lines.end() - 3);
    page.list(title, lines);
  };
  std::vector<std::string> incidents;
  for (const v1::Incident& each : report.incidents()) incidents.push_back(describe_incident(Incident::of(each)));
  list_last("Incidents", incidents);
  std::vector<std::string> kills;
  for (const v1::OomKill& each : report.oom_kills()) {
    kills.push_back(fmt::format("{}, in {}: {}", format_instant(to_instant(each.last())),
                                each.has_pod() ? each.pod() : "a pod that has gone", describe_oom_kill(each)));
  }
  list_last("OOM kills", kills);
}

void render_provenance(const v1::Report& report, Page& page) {
  page.heading({{"Sources", Ink::kBold}});
  std::vector<Row> sources{{"source", "state", "took", ""}};
  for (const v1::Source& each : report.sources()) {
    sources.push_back({each.name(), lower(v1::Source::State_Name(each.state())),
                       fmt::format("{:.1f} ms", each.duration_seconds() * 1000), each.detail()});
  }
  page.table("<<><", sources);
  if (report.kubelet_settings().empty()) return;
  page.heading({{"Kubelet configuration", Ink::kBold}});
  std::vector<Row> settings{{"setting", "value", "from"}};
  for (const v1::Setting& each : report.kubelet_settings())
    settings.push_back({each.name(), each.value(), {each.source(), Ink::kDim}});
  page.table("<<<", settings);
}

}  // namespace

std::string describe_time_left(double seconds, std::optional<double> earliest, std::optional<double> latest) {
  if (seconds <= 0) return "now";
  std::string text = "in " + format_duration(Seconds(seconds));
  if (!earliest) return text;
  return fmt::format("{} ({} {})", text, format_duration(Seconds(*earliest)),
                     latest ? "to " + format_duration(Seconds(*latest)) : "or more");
}

void render_published_report(const v1::Report& report, Page& page) {
  render_title(report, {"Only from the Node's annotation"}, page);
  render_findings(report, false, page);
  render_failed_sources(report, page);
  render_accounts(report, page);
  render_comparison(report, page);
  render_use(report, page);
  render_incidents(report, true, page);
  page.list("Notes", report.notes(), Ink::kYellow);
}

Verdict verdict_of(const v1::Report& report) {
  return conclude({.refused = worst_severity(report) >= v1::Finding::WARNING, .doubted = has_failed_source(report)});
}

std::string verdict_name(const v1::Report& report) {
  const Verdict verdict = verdict_of(report);
  return verdict == Verdict::kFits      ? "OK"
         : verdict == Verdict::kUnknown ? "UNKNOWN"
                                        : v1::Finding::Severity_Name(worst_severity(report));
}

Span status_label(const std::string& name) {
  return {name + "  ", name == "OK" ? Ink::kGreen : name == "CRITICAL" ? Ink::kRed : Ink::kYellow};
}

void render_report(const v1::Report& report, bool verbose, bool live, Page& page) {
  render_title(report, {}, page);
  if (live) render_signals(report, true, page);
  render_findings(report, verbose, page);
  if (report.has_after_restart()) render_restart(report.after_restart(), page);
  render_failed_sources(report, page);

  render_accounts(report, page);
  render_comparison(report, page);
  render_use(report, page);
  render_cpus(report, verbose, page);
  if (verbose) render_numa(report, page);
  if (!live) render_signals(report, verbose, page);
  render_storage(report, verbose, page);
  if (verbose || std::ranges::count(report.findings(), "OverheadMismatch", &v1::Finding::id) > 0)
    render_overheads(report, page);
  render_timeline(report, verbose, page);
  render_incidents(report, verbose, page);

  page.list("Seen, but not yet for long enough", finding_titles(report.pending_findings()));
  page.list("Silenced", finding_titles(report.silenced_findings()), Ink::kDim);
  page.list("Notes", report.notes(), Ink::kDim);
  render_not_checked(report.not_checked(), page);
  if (verbose) render_provenance(report, page);
}

}  // namespace headroom
