#include "analysis/findings/rule.h"

namespace headroom {
namespace {

constexpr std::int64_t kMemorySlackBytes = kMiB;
constexpr std::int64_t kCpuSlackMillis = 20;

// Zero if the declared amount is enough; otherwise the measured one with a quarter to spare, in whole steps.
std::int64_t advised(std::int64_t declared, std::int64_t measured, std::int64_t slack, std::int64_t step) {
  if (measured - declared <= std::max(declared / 10, slack)) return 0;
  return (measured + measured / 4 + step - 1) / step * step;
}

}  // namespace

Findings overhead_mismatch(const Assessment& facts) {
  Findings result;
  for (const auto& [overhead, processes] : facts.overheads) {
    const std::int64_t memory =
        advised(overhead.declared_memory_bytes(), overhead.measured_memory_bytes(), kMemorySlackBytes, kMiB);
    const std::int64_t cpu =
        advised(overhead.declared_cpu_millis(), overhead.measured_cpu_millis(), kCpuSlackMillis, 10);
    if (memory == 0 && cpu == 0) continue;
    Finding& finding = result.found.emplace_back(Finding{.pod = overhead.pod()});
    if (memory > 0) {
      finding.evidence.push_back(fmt::format("{} of memory against {} declared",
                                             format_bytes(overhead.measured_memory_bytes()),
                                             format_bytes(overhead.declared_memory_bytes())));
    }
    if (cpu > 0) {
      finding.evidence.push_back(fmt::format("{}m of CPU against {}m declared", overhead.measured_cpu_millis(),
                                             overhead.declared_cpu_millis()));
    }
    finding.message = fmt::format("It costs the host more than its overhead: {}.", join(finding.evidence, ", and "));
    for (const v1::Cgroups::Process* each : processes) {
      finding.evidence.push_back(
          fmt::format("process {} holds {} of private memory", each->name(), format_bytes(each->private_bytes())));
    }
    finding.fix =
        fmt::format("In RuntimeClass {} set overhead.podFixed to {{cpu: {}, memory: {}}}, then recreate the pod.",
                    overhead.runtime_class(), format_millis(std::max(cpu, overhead.declared_cpu_millis())),
                    Quantity::from_value(std::max(memory, overhead.declared_memory_bytes()), true).str());
  }
  return result;
}

}  // namespace headroom
