#include "analysis/findings/rule.h"

namespace headroom {
namespace {

constexpr std::int64_t kMemorySlackBytes = kMiB;
constexpr std::int64_t kCpuSlackMillis = 20;

// Zero if the declared amount is enough; otherwise the measured one with a quarter to spare, in whole steps.
std::int64_t advised(std::int64_t declared, std::optional<std::int64_t> measured, std::int64_t slack,
                     std::int64_t step) {
  if (!measured || *measured - declared <= std::max(declared / 10, slack)) return 0;
  return (*measured + *measured / 4 + step - 1) / step * step;
}

}  // namespace

Findings overhead_mismatch(const Assessment& facts) {
  Findings result;
  for (const OverheadAccount& overhead : facts.overheads) {
    const std::int64_t declared_memory = overhead.pod->overhead[kMemory].value();
    const std::int64_t declared_cpu = overhead.pod->overhead[kCpu].millis();
    const std::int64_t memory = advised(declared_memory, overhead.memory, kMemorySlackBytes, kMiB);
    const std::int64_t cpu = advised(declared_cpu, overhead.cpu_millis, kCpuSlackMillis, 10);
    if (memory == 0 && cpu == 0) continue;
    Finding& finding = result.found.emplace_back(Finding{.pod = overhead.pod->name});
    if (memory > 0) {
      finding.evidence.push_back(fmt::format("{} of memory against {} declared", format_bytes(*overhead.memory),
                                             format_bytes(declared_memory)));
    }
    if (cpu > 0) {
      finding.evidence.push_back(fmt::format("{}m of CPU against {}m declared", *overhead.cpu_millis, declared_cpu));
    }
    finding.message = fmt::format("It costs the host more than its overhead: {}.", join(finding.evidence, ", and "));
    for (const v1::Cgroups::Process* each : overhead.processes) {
      finding.evidence.push_back(
          fmt::format("process {} holds {} of private memory", each->name(), format_bytes(each->private_bytes())));
    }
    finding.fix =
        fmt::format("In RuntimeClass {} set overhead.podFixed to {{cpu: {}, memory: {}}}, then recreate the pod.",
                    overhead.pod->spec().runtime_class_name(), format_millis(std::max(cpu, declared_cpu)),
                    Quantity::from_value(std::max(memory, declared_memory), true).str());
  }
  return result;
}

}  // namespace headroom
