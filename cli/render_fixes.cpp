// Fixes with the lines that apply them, and what a verdict takes for granted.
#include "analysis/fixes/edits.h"
#include "base/text.h"
#include "cli/fix_output.h"
#include "cli/render.h"

namespace headroom {

void render_fixes(const Fixes& fixes, const std::string& advice, Page& page, const std::string& manifest) {
  if (fixes.empty() && !advice.empty()) page.paragraph({"  Fix: ", Ink::kGreen}, advice);
  for (const v1::Fix& fix : fixes) {
    page.paragraph({&fix == &fixes[0] ? "  Fix: " : "  Or:  ", Ink::kGreen}, fix.summary());
    for (const std::string& each : fix.side_effects()) page.paragraph("       ", {each, Ink::kDim});
    for (const v1::Edit& edit : fix.edits()) {
      if (edit.kind() == kKubeletKind)
        page.paragraph("       ", {"On the node, in the kubelet's --config-dir:", Ink::kDim});
      page.command(command_for(edit, manifest), 9);
    }
  }
}

std::string assuming(const Lines& assumed) {
  return assumed.empty() ? "" : ", assuming that " + join({assumed.begin(), assumed.end()}, " and that ");
}

}  // namespace headroom
