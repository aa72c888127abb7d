#include "extender/ledger.h"

#include "analysis/admission/admit.h"
#include "base/text.h"
#include "publish/topology_object.h"
#include "tests/support/random.h"

namespace headroom {
namespace {

// Two NUMA nodes, with four and six CPUs to give.
constexpr const char* kScheduledNode = R"(
minor: 34
machine: {cpus: 12, threads: 2, numa: 2}
config: {cpuManagerPolicy: static, reservedSystemCPUs: '0,6', topologyManagerPolicy: single-numa-node,
         cpuManagerPolicyOptions: {full-pcpus-only: true}}
disk: {availableBytes: 35Gi}
devices: {})";

PodFacts facts_of(const std::string& name, const std::string& yaml) {
  return PodFacts(*scene_pod("{name: " + name + ", " + yaml + "}").object);
}
PodFacts wanting(const std::string& name, int cpus) {
  return facts_of(name, fmt::format("containers: [{{guaranteed: {}}}]", cpus));
}
std::string writing(const std::string& amount) {
  return "containers: [{}], annotations: {headroom.internal/writes: " + amount + "}";
}

struct Scheduling {
  Scheduling() { report(""); }

  void report(const std::string& layer, const std::string& name = "w0") {
    ledger.set_node(published_node(Analysis(scene_snapshot({kScheduledNode, layer})), name), now.wall);
  }
  void bind(const PodFacts& pod, const std::string& node = "w0") { ledger.set_pod({pod, node}, now.wall); }
  void wait(Seconds time) { now = {now.steady + time, now.wall + time}; }
  // Empty if it passes.
  std::string filter(const PodFacts& pod, std::string_view node = "w0") {
    const std::string* objection = ledger.filter(pod, {&node, 1}, now).front();
    return objection == nullptr ? "" : *objection;
  }
  int score(const PodFacts& pod, std::string_view node = "w0") {
    return ledger.prioritize(pod, {&node, 1}, now.wall).front();
  }

  Ledger ledger;
  Now now{Uptime(), kPublishedAt};
};

TEST_CASE_FIXTURE(Scheduling, "a certain rejection is filtered, and only a report that can be believed filters") {
  CHECK(contains(filter(wanting("odd", 3)), "whole cores"));
  CHECK(contains(filter(wanting("wide", 8)), "NUMA"));
  CHECK(filter(wanting("odd", 3), "unheard-of") == "");
  SUBCASE("stale") { wait(16min); }
  SUBCASE("estimated") { report("snapshot: {pods: {estimate: true}}"); }
  SUBCASE("unreadable") {
    report("snapshot: {checkpoint: {damage: cut}, sources: [{name: checkpoint, state: FAILED}]}");
  }
  CHECK(filter(wanting("odd", 3)) == "");
}

TEST_CASE_FIXTURE(Scheduling, "a burst does not overbook a NUMA node") {
  CHECK(filter(wanting("a", 4)) == "");
  CHECK(filter(wanting("b", 4)) == "");
  CHECK(contains(filter(wanting("c", 4)), "tried again"));
  CHECK(filter(wanting("b", 4)) == "");
  SUBCASE("until a claim lapses") { wait(31s); }
  SUBCASE("or its pod goes elsewhere") { bind(wanting("a", 4), "w1"); }
  SUBCASE("or is deleted") { ledger.remove_pod(wanting("a", 4).id, now.wall); }
  CHECK(filter(wanting("c", 4)) == "");
}

TEST_CASE_FIXTURE(Scheduling, "a pod is held back where it would strand the last one by arriving first") {
  report("pods: [{containers: [{guaranteed: 4, assigned: '1,3,7,9'}]}]");
  CHECK(filter(wanting("large", 4)) == "");
  CHECK(contains(filter(wanting("small", 2)), "tried again"));
  bind(wanting("large", 4));
  CHECK(filter(wanting("small", 2)) == "");
}

TEST_CASE_FIXTURE(Scheduling, "a bound pod is charged once, before and after the report counts it") {
  bind(wanting("a", 6));
  for (const char* layer : {"", "pods: [{name: a, containers: [{guaranteed: 6, assigned: '1,3,5,7,9,11'}]}]"}) {
    report(layer);
    CHECK(filter(wanting("b", 4)) == "");
    CHECK(filter(wanting("b", 6)) != "");
  }
  // An agent that does not tell of its end has stopped.
  ledger.remove_pod(wanting("a", 6).id, now.wall);
  CHECK(filter(wanting("b", 6)) != "");
  wait(61s);
  CHECK(filter(wanting("b", 6)) == "");
}

TEST_CASE_FIXTURE(Scheduling, "a disk must hold what a pod requests, declares, or brings from its source") {
  CHECK(contains(filter(facts_of("a", "containers: [{requests: {ephemeral-storage: 21Gi}}]")), "disk"));
  CHECK(contains(filter(facts_of("a", writing("21Gi"))), "disk"));
  CHECK(filter(facts_of("a", writing("12Gi"))) == "");
  CHECK(contains(filter(facts_of("b", writing("12Gi"))), "tried again"));
  bind(facts_of("a", writing("12Gi")));
  for (const std::string& layer : {std::string(), "pods: [{name: a, usage: {items: [{}]}, " + writing("12Gi") + "}]"}) {
    report(layer);
    CHECK(contains(filter(facts_of("b", writing("12Gi"))), "disk"));
    CHECK(filter(facts_of("b", writing("7Gi"))) == "");
  }

  const std::string launcher = "containers: [{}], labels: {kubevirt.io: virt-launcher, kubevirt.io/created-by: vm";
  report("pods: [{name: source, usage: {items: [{kind: VOLUME, bytes: 1Gi, promisedBytes: 15Gi}]}, " + launcher + "}}]",
         "w1");
  bind(facts_of("source", launcher + "}"), "w1");
  CHECK(contains(filter(facts_of("target", launcher + ", kubevirt.io/migrationJobUID: m}")), "disk"));
}

TEST_CASE_FIXTURE(Scheduling, "forecasts and stranded cores only move the score") {
  const PodFacts small = facts_of("small", "containers: [{requests: {cpu: 10m}}]");
  CHECK(score(small, "unheard-of") == NodeAccount::kMiddlingScore);
  const int stranding = score(small);
  bind(facts_of("first", "containers: [{requests: {cpu: 10m}}]"));
  CHECK(score(small) > stranding);
  CHECK(score(wanting("a", 2)) == score(small));

  Node node = published_node(Analysis(scene_snapshot({kScheduledNode, "disk: {availableBytes: 1Gi}"})));
  v1::Node object = *node.object;
  std::string& annotation = object.mutable_metadata()->mutable_annotations()->begin()->second;
  annotation = replace_all(annotation, "\"met\":true", "\"met\":false");
  ledger.set_node(must(Node::parse(object)), now.wall);
  CHECK(filter(wanting("a", 2)) == "");
  CHECK(score(small) == 0);
}

TEST_CASE_FIXTURE(Scheduling, "preemption is vetoed only where no eviction could help") {
  report("pods: [{containers: [{guaranteed: 6, assigned: '1,3,5,7,9,11'}]}]");
  CHECK_FALSE(ledger.vetoes_preemption(wanting("a", 6), "w0", now.wall));
  CHECK(ledger.vetoes_preemption(wanting("a", 3), "w0", now.wall));
  CHECK(ledger.vetoes_preemption(wanting("a", 8), "w0", now.wall));
  CHECK_FALSE(ledger.vetoes_preemption(wanting("a", 3), "unheard-of", now.wall));
}

TEST_CASE("whatever passes a burst is admitted in the order of its binding") {
  check_property([] {
    const Analysis node(any_busy_node());
    Scheduling scheduling;
    scheduling.ledger.set_node(published_node(node), kPublishedAt);
    NodeCapacity capacity = node.facts.capacity;
    capacity.allocatable = ResourceList();  // the scheduler does those sums
    for (int number = 0; number < 5; ++number) {
      v1::Pod object = *any_pod().object;
      object.mutable_metadata()->set_uid(std::to_string(number));
      if (!scheduling.filter(PodFacts(object)).empty()) continue;
      const PodDemand demand(must(Pod::parse(object)));
      const Admission admission = admit(capacity, demand);
      RC_ASSERT(admission.refusals.empty());
      if (admission.admitted()) charge(capacity, demand, admission);
    }
  });
}

TEST_CASE("a verdict remembered from another state of the node is the one that admit() gives") {
  check_property([] {
    const Analysis node(any_busy_node());
    Rooms rooms;
    std::vector<Room> states{room_of(emptied(node.facts.capacity)), room_of(node.facts.capacity)};
    std::vector<PodShape> shapes;
    for (int number = 0; number < 6; ++number) {
      const PodShape shape = PodFacts(*any_pod().object).shape;
      if (shape.bytes.empty()) continue;
      shapes.push_back(shape);
      for (const Room& room : std::vector(states)) states.push_back(*rooms.after(room, shape));
    }
    for (const PodShape& shape : shapes) {
      const PodDemand demand = shape.demand();
      for (const Room& room : states)
        RC_ASSERT((rooms.refusal(room, shape) == nullptr) == admit(*room.capacity, demand).refusals.empty());
    }
  });
}

TEST_CASE("the NodeResourceTopology has usable whole cores, and the scheduler's fingerprint") {
  v1::Snapshot snapshot = scene_snapshot({kScheduledNode, R"(
devices: {a.io/nic: [1, 1]}
pods: [{name: web, containers: [{guaranteed: 2, assigned: '2,8'}], status: {phase: Running}},
       {name: new, containers: [{limits: {a.io/nic: 1}}], status: {phase: Pending}}])"});
  const JsonValue object = describe_topology(Analysis(snapshot)).value();
  CHECK(object["attributes"][2]["value"] == "pfp0v001e2494ad8715b4de9");
  CHECK(object["zones"][0]["resources"][0] ==
        JsonValue{{"name", "cpu"}, {"capacity", "6"}, {"allocatable", "4"}, {"available", "2"}});
  CHECK(object["zones"][0]["resources"][1]["name"] == "memory");
  CHECK(object["zones"][1]["resources"][0] ==
        JsonValue{{"name", "a.io/nic"}, {"capacity", "2"}, {"allocatable", "2"}, {"available", "1"}});
  snapshot.mutable_pods()->set_estimate(true);
  CHECK_FALSE(describe_topology(Analysis(snapshot)));
}

TEST_CASE("a controller that deletes each rejected pod is still a runaway, and gets the pod's own fix") {
  const auto rejected = [](const std::string& uid) {
    v1::Snapshot snapshot = scene_snapshot(
        {kScheduledNode,
         "pods: [{name: db-0, containers: [{guaranteed: 3}], status: {phase: Failed, reason: SMTAlignmentError}}, "
         "{name: db-1, containers: [{guaranteed: 3}], status: {phase: Pending}}]"});
    merge_yaml("{uid: " + uid +
                   ", creationTimestamp: 2023-11-14T22:13:20Z, ownerReferences: [{kind: StatefulSet, name: db, "
                   "controller: true}]}",
               *snapshot.mutable_pods()->mutable_items(0)->mutable_metadata());
    return snapshot;
  };
  Timeline timeline;
  timeline.at(0, rejected("a"));
  timeline.at(5, {kScheduledNode});
  for (const double seconds : {10, 15}) CHECK(timeline.at(seconds, rejected("b")).findings().empty());
  CHECK(mismatch(timeline.at(20, rejected("c")), R"(
findings: [{id: AdmissionRunaway, cause: SMTAlignmentError, message: ...StatefulSet default/db..., fix: ...4 CPUs instead of 3...}])") ==
        "");
  CHECK(timeline.at(700, rejected("c")).findings().empty());
}

}  // namespace
}  // namespace headroom
