#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/resources.h"

namespace headroom {

Ink verdict_ink(v1::Fit::Verdict verdict) {
  return verdict == v1::Fit::FITS ? Ink::kGreen : verdict == v1::Fit::REJECTED ? Ink::kRed : Ink::kYellow;
}

void render_fit(const v1::Fit& fit, const std::string& manifest, Page& page) {
  const Ink ink = verdict_ink(fit.verdict());
  page.paragraph({v1::Fit::Verdict_Name(fit.verdict()) + "  ", ink},
                 {fit.pod() + (fit.verdict() == v1::Fit::FITS ? assuming(fit.assumed()) : ""), Ink::kBold});
  for (const v1::Fit::Reason& reason : fit.reasons())
    page.paragraph({"  " + reason.code() + ": ", ink}, reason.message());
  render_fixes(fit.fixes(), fit.fix(), page, manifest);
  for (const std::string& warning : fit.warnings()) page.paragraph({"  Warning: ", Ink::kYellow}, warning);
  for (const auto& [container, cpus] : sorted(fit.cpus()))
    page.line({fmt::format("  Container {} would get CPUs {}.", container, cpus)});
  for (const auto& [container, nodes] : sorted(fit.memory_nodes()))
    page.line({fmt::format("  Container {} would get its memory on NUMA {}.", container, nodes)});

  if (has_key(fit.demand().node_selector(), "kubevirt.io/schedulable")) {
    std::vector<std::string> requests;
    for (const auto& [resource, amount] : sorted(fit.demand().requests()))
      requests.push_back(fmt::format("{} of {}", amount, resource));
    page.heading({{fmt::format("Its launcher is {}, and requests", fit.demand().qos()), Ink::kBold}});
    page.paragraph("  ", join(requests));
  }

  const v1::Fit::Largest& largest = fit.largest();
  std::vector<std::string> sizes;
  if (largest.has_cpu_millis()) {
    sizes.push_back(format_millis(largest.cpu_millis()) + " of CPU" +
                    (largest.has_exclusive_cpus()
                         ? fmt::format(" if shared, or {}", count_of(largest.exclusive_cpus(), "exclusive CPU"))
                         : ""));
  }
  if (largest.has_memory_bytes()) sizes.push_back(format_bytes(largest.memory_bytes()) + " of memory");
  if (largest.has_ephemeral_storage_bytes())
    sizes.push_back(format_bytes(largest.ephemeral_storage_bytes()) + " of ephemeral storage");
  if (!sizes.empty()) {
    page.heading({{"The largest pod that fits", Ink::kBold}});
    page.paragraph("  ", join(sizes));
  }
  render_not_checked(fit.not_checked(), page);
}

}  // namespace headroom
