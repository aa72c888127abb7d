#include "analysis/findings/rule.h"

#include "model/names.h"

namespace headroom {

Findings memory_limit_forecast(const Assessment& facts) {
  Findings result;
  for (const MemoryLimit& each : facts.memory_limits) {
    if (std::ranges::count(result.found, each.pod->name, &Finding::pod) > 0) continue;
    const std::string state =
        fmt::format("{} holds {} that cannot be reclaimed, of a limit of {}{}",
                    each.container.empty() ? "the pod" : "container " + each.container,
                    format_bytes(each.unreclaimable), format_bytes(each.limit), each.swap > 0 ? " with its swap" : "");
    const bool ahead = each.trend.time_left > 0s && each.trend.time_left <= 2 * facts.node.horizon();
    Finding& finding = result.found.emplace_back(
        Finding{.pod = each.pod->name,
                .container = each.container,
                .message = fmt::format("The kernel will kill it at its memory limit{}: {}.",
                                       ahead ? ", in about " + format_duration(*each.trend.time_left) : "", state),
                .evidence = {state},
                .fix = "Raise the memory limit, or stop what is growing."});
    if (is_vm_launcher(*each.pod->object)) {
      finding.fix =
          "Live-migrate the VM, which starts a new launcher, and raise additionalGuestMemoryOverheadRatio in the "
          "KubeVirt object.";
      const v1::ObjectMeta& metadata = each.pod->metadata();
      if (const auto declared = parse_int(lookup(metadata.annotations(), kLauncherOverheadAnnotation));
          declared > 0 && declared < each.limit) {
        finding.evidence.push_back(
            fmt::format("its overhead is declared as {}, and measures at least {}", format_bytes(*declared),
                        format_bytes(std::max<std::int64_t>(each.unreclaimable - (each.limit - *declared), 0))));
      }
    }
    for (const OverheadAccount& overhead : facts.overheads) {
      if (overhead.pod != each.pod) continue;
      const std::int64_t declared = each.pod->overhead[kMemory].value();
      finding.evidence.push_back(fmt::format("its overhead is declared as {}, and measures {}", format_bytes(declared),
                                             overhead.memory ? format_bytes(*overhead.memory) : "an unknown amount"));
      if (overhead.memory > declared)
        finding.fix = fmt::format("Raise overhead.podFixed.memory in RuntimeClass {}, then recreate the pod.",
                                  each.pod->spec().runtime_class_name());
    }
  }
  return result;
}

}  // namespace headroom
