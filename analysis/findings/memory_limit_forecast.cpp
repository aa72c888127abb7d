#include "analysis/findings/own_limit.h"
#include "model/names.h"

namespace headroom {

Findings memory_limit_forecast(const Assessment& facts) {
  Findings result;
  for (const MemoryLimit& each : facts.memory_limits) {
    const std::string state =
        fmt::format("{} holds {} that cannot be reclaimed, of a memory limit of {}{}",
                    each.container.empty() ? "The pod" : "Container " + each.container,
                    format_bytes(each.unreclaimable), format_bytes(each.limit), each.swap > 0 ? " with its swap" : "");
    Finding finding{.pod = each.pod->name,
                    .container = each.container,
                    .cause = each.is_reached() ? "AtLimit" : "Growing",
                    .message = state + ". ",
                    .evidence = {state},
                    .fix = "Raise the memory limit, or stop what is growing."};
    if (each.is_reached()) {
      finding.message += "The kernel kills it if it takes any more.";
    } else {
      finding.message += describe_pace(each.outlook.trend) + " The kernel would then kill it.";
      weigh_heading(facts.node, *each.pod, each.outlook, finding);
    }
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
    keep_worst(std::move(finding), result);
  }
  return result;
}

}  // namespace headroom
