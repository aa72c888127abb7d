#include "analysis/context.h"

#include <algorithm>

namespace headroom {
namespace {

bool silences(const v1::Silence& silence, const FindingText& text) {
  const std::string_view pod = silence.pod();
  const bool pod_matches =
      pod.ends_with('*') ? !text.pod.empty() && text.pod.starts_with(pod.substr(0, pod.size() - 1)) : pod == text.pod;
  return (silence.id().empty() || silence.id() == text.id) && (pod.empty() || pod_matches);
}

}  // namespace

bool Context::settled(const std::string& id, const std::string& pod, double seconds) {
  return seconds <= 0 || recall.lasted(fmt::format("finding/{}/{}", id, pod), seconds);
}

bool Context::raise(const FindingText& text, double settle_seconds) {
  const bool lasting = settled(text.id, text.pod, settle_seconds);
  const bool silenced = std::any_of(node.snapshot.silences().begin(), node.snapshot.silences().end(),
                                    [&](const v1::Silence& each) { return silences(each, text); });
  if (silenced && !lasting) return false;
  v1::Finding& finding = silenced  ? *report.add_silenced_findings()
                         : lasting ? *report.add_findings()
                                   : *report.add_pending_findings();
  finding.set_id(text.id);
  finding.set_severity(text.severity);
  if (!text.pod.empty()) finding.set_pod(text.pod);
  finding.set_message(text.message);
  finding.mutable_evidence()->Assign(text.evidence.begin(), text.evidence.end());
  finding.set_fix(text.fix);
  return lasting;
}

}  // namespace headroom
