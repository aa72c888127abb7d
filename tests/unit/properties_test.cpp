// What must hold for any machine, policy and pod.
#include <rapidcheck.h>

#include <cstdlib>
#include <set>

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/text.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

// Seeded, so that a failure can be had again. Set RC_PARAMS for other seeds or more cases.
void check_property(const std::function<void()>& property) {
  ::setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  CHECK(rc::check(property));
}

std::int64_t any_wide(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}
int any_between(int least, int most) { return static_cast<int>(any_wide(least, most)); }
std::string any_choice(const std::vector<std::string>& choices) {
  return choices[static_cast<std::size_t>(any_wide(0, std::ssize(choices) - 1))];
}

v1::Snapshot any_empty_node() {
  const int threads = 1 << any_between(0, 2);
  const int numa = any_between(1, 4);
  const int cpus = threads * numa * any_between(2, 5);
  const int sockets = any_between(1, numa);
  const CpuSet reserved{any_between(0, cpus - 1), any_between(0, cpus - 1)};
  std::vector<std::string> options{any_choice({"full-pcpus-only: true", "full-pcpus-only: false"})};
  options.push_back(any_choice({"strict-cpu-reservation", "distribute-cpus-across-numa", "distribute-cpus-across-cores",
                                "prefer-align-cpus-by-uncorecache"}) +
                    ": true");
  const std::string policy = any_choice({"none", "best-effort", "restricted", "single-numa-node"});
  const std::string yaml = fmt::format(R"(
machine: {{cpus: {}, threads: {}, numa: {}, sockets: {}, caches: {}}}
config: {{cpuManagerPolicy: static, reservedSystemCPUs: '{}', cpuManagerPolicyOptions: {{{}}},
  topologyManagerPolicy: {}, topologyManagerScope: {}}})",
                                       cpus, threads, numa, sockets, numa * 2, reserved.str(), join(options), policy,
                                       any_choice({"container", "pod"}));
  RC_LOG(yaml);
  return scene_snapshot({yaml});
}

v1::Pod any_pod() {
  std::string yaml;
  int number = 0;
  for (const bool init : {true, false}) {
    yaml += init ? "initContainers:\n" : "containers:\n";
    for (int left = any_between(init ? 0 : 1, 2); left > 0; --left) {
      const std::string cpus = any_choice({"2", "4", "1", "3", "8", "300m"});
      yaml += fmt::format("- {{name: c{}, guaranteed: {}, restartPolicy: '{}'}}\n", ++number, cpus,
                          init ? any_choice({"", "Always"}) : "");
    }
  }
  RC_LOG(yaml);
  return scene_pod(yaml);
}

bool is_admitted(const v1::Fit& fit) { return fit.verdict() == v1::Fit::FITS || fit.verdict() == v1::Fit::AT_RISK; }

// Offers a few pods, and starts those that are admitted as the kubelet would.
v1::Snapshot any_busy_node() {
  v1::Snapshot snapshot = any_empty_node();
  for (int left = any_between(0, 6); left > 0; --left) {
    v1::Pod pod = any_pod();
    const v1::Fit fit = fit_of(snapshot, pod);
    if (!is_admitted(fit)) continue;
    pod.mutable_metadata()->set_uid(std::to_string(left));
    *snapshot.mutable_pods()->add_items() = pod;
    v1::CpuCheckpoint& checkpoint = *snapshot.mutable_checkpoint();
    for (const auto& [container, cpus] : fit.cpus()) {
      v1::CpuCheckpoint::Entry& entry = *checkpoint.add_entries();
      entry.set_pod_uid(pod.metadata().uid());
      entry.set_container(container);
      entry.set_cpus(cpus);
      checkpoint.set_default_cpus((CpuSet::of(checkpoint.default_cpus()) - CpuSet::of(cpus)).str());
    }
  }
  return snapshot;
}

TEST_CASE("each container gets as many CPUs as it asks for, none of them reserved or given twice") {
  check_property([] {
    const v1::Snapshot snapshot = any_busy_node();
    const NodeState node(snapshot);
    CpuSet taken = *node.reserved;
    for (const PodState& pod : node.pods) {
      CpuSet running;
      for (const ExclusiveNeed& need : exclusive_needs(*pod.pod)) {
        const CpuSet& cpus = pod.assigned.at(need.container);
        RC_ASSERT(cpus.size() == need.cpus);
        RC_ASSERT(cpus.within(node.machine->online));
        RC_ASSERT(!cpus.meets(taken | running));
        if (need.role != PodContainer::Role::kInit) running |= cpus;
      }
      taken |= pod.held;
    }
    RC_ASSERT(*node.spare(kCpu) >= Quantity());
  });
}

TEST_CASE("the largest pod reported fits, and none larger does") {
  check_property([] {
    const v1::Snapshot snapshot = any_busy_node();
    const NodeState node(snapshot);
    const v1::Report report = analyze(node).report;
    const auto ask = [&](const std::string& container) {
      return check_fit(node, report, scene_pod("containers: [{" + container + "}]"), {});
    };
    const v1::Fit::Largest largest = ask("").largest();
    RC_ASSERT(largest.exclusive_cpus() == report.cpu().largest_container_cpus());
    for (int cpus = std::max(largest.exclusive_cpus(), 1); cpus <= node.pool->free.size() + 1; ++cpus) {
      RC_ASSERT(is_admitted(ask(fmt::format("guaranteed: {}", cpus))) == (cpus == largest.exclusive_cpus()));
    }
    const auto shared = [&](std::int64_t millis, std::int64_t bytes) {
      return is_admitted(ask(fmt::format("requests: {{cpu: {}m, memory: {}}}", millis, bytes)));
    };
    RC_ASSERT(shared(largest.cpu_millis(), largest.memory_bytes()));
    RC_ASSERT(!shared(largest.cpu_millis() + 1, 0));
    RC_ASSERT(!shared(0, largest.memory_bytes() + 1));
  });
}

TEST_CASE("a CPU set holds what was added, and reads back from its list") {
  check_property([] {
    CpuSet cpus;
    std::set<int> plain;
    const int start = any_between(0, CpuSet::kMaxCpus - 100);
    for (int left = any_between(0, 80); left > 0; --left) cpus.add(*plain.insert(start + any_between(0, 99)).first);
    RC_ASSERT(std::ranges::equal(cpus.ids(), plain));
    RC_ASSERT(CpuSet::parse(cpus.str()).value().str() == cpus.str());
    RC_ASSERT(std::ranges::equal(CpuSet::of(cpus.str()).ids(), plain));
  });
}

TEST_CASE("a quantity reads back from its canonical spelling") {
  check_property([] {
    const std::int64_t number = any_wide(-(std::int64_t{1} << 40), std::int64_t{1} << 40) >> any_between(0, 40);
    const std::string fraction = any_choice({"", ".5", ".001"});
    const std::string text =
        fmt::format("{}{}{}", number, fraction, any_choice({"", "n", "m", "k", "G", "Ki", "Gi", "Ei", "e-4"}));
    const Quantity quantity = Quantity::parse(text).value();
    RC_ASSERT(std::is_eq(Quantity::parse(quantity.str()).value() <=> quantity));
    RC_ASSERT(Quantity::of(Quantity::from_millis(number).str()).millis() == number);
  });
}

}  // namespace
}  // namespace headroom
