// What must hold for any machine, policy and pod.
#include <set>

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "tests/support/random.h"

namespace headroom {
namespace {

TEST_CASE("each container gets as many CPUs as it asks for, none of them reserved or given twice") {
  check_property([] {
    const v1::Snapshot snapshot = any_busy_node();
    const NodeState node(snapshot);
    CpuSet taken = *node.reserved.get();
    for (const PodState& pod : node.pods) {
      CpuSet running;
      for (const Container& container : pod.containers) {
        if (exclusive_cpus_of(container) == 0) continue;
        const CpuSet& cpus = pod.assigned.at(container.name());
        RC_ASSERT(cpus.size() == exclusive_cpus_of(container));
        RC_ASSERT(cpus.within((*node.machine.get())->online));
        RC_ASSERT(!cpus.meets(taken | running));
        if (container.role != PodContainer::Role::kInit) running |= cpus;
      }
      taken |= pod.held;
    }
    RC_ASSERT(*node.spare(kCpu) >= Quantity());
  });
}

TEST_CASE("the verdict is the same whether or not the very CPUs are chosen") {
  check_property([] {
    const Analysis node(any_busy_node());
    const PodDemand demand(any_pod());
    RC_ASSERT(admit(node.facts.capacity, demand, Detail::kVerdict).verdict() ==
              admit(node.facts.capacity, demand).verdict());
  });
}

TEST_CASE("the largest pod reported really fits, and none larger does") {
  check_property([] {
    const Analysis node(any_busy_node());
    const auto ask = [&](const std::string& container) {
      return check_fit(node.facts, scene_pod("containers: [{" + container + "}]"), {});
    };
    const auto admitted = [&](const std::string& container) {
      const v1::Fit fit = ask(container);
      return std::ranges::all_of(fit.reasons(), [](const v1::Fit::Reason& each) {
        return each.code() == "LastSharedCpu" || each.code() == "TakesReservedCpus";
      });
    };
    const v1::Fit::Largest shared = ask("").largest();
    RC_PRE(admitted(""));
    const auto asking = [&](std::int64_t millis, std::int64_t memory, std::int64_t disk) {
      return fmt::format("requests: {{cpu: {}m, memory: {}, ephemeral-storage: {}}}", shared.cpu_millis() + millis,
                         shared.memory_bytes() + memory, shared.ephemeral_storage_bytes() + disk);
    };
    RC_ASSERT(admitted(asking(0, 0, 0)));
    RC_ASSERT(!admitted(asking(1, 0, 0)));
    RC_ASSERT(!admitted(asking(0, 0, 1)));
    const v1::Fit::Largest pinned = ask("guaranteed: 2").largest();
    for (const v1::Fit::Largest& each : {shared, pinned}) {
      if (each.exclusive_cpus() == 0 || each.memory_bytes() == 0) continue;
      RC_ASSERT(admitted(fmt::format("limits: {{cpu: {}, memory: {}, ephemeral-storage: {}}}", each.exclusive_cpus(),
                                     each.memory_bytes(), each.ephemeral_storage_bytes())));
    }
    for (int cpus = pinned.exclusive_cpus() + 1; cpus <= node.node.pool.get()->free.size() + 1; ++cpus)
      RC_ASSERT(!admitted(fmt::format("guaranteed: {}", cpus)));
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
    RC_ASSERT(std::ranges::equal(CpuSet::parse_compact(cpus.compact())->ids(), plain));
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
    RC_ASSERT(::headroom::quantity(Quantity::from_millis(number).str()).millis() == number);
  });
}

}  // namespace
}  // namespace headroom
