#include "extender/ledger.h"

#include "analysis/admission/admit.h"
#include "base/text.h"
#include "cluster/where.h"
#include "model/names.h"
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
PodFacts wanting(const std::string& name, int cpus, const std::string& more = "priority: 0") {
  return facts_of(name, fmt::format("containers: [{{guaranteed: {}}}], {}", cpus, more));
}
std::string requesting(const std::string& amount) {
  return "containers: [{requests: {ephemeral-storage: " + amount + "}}]";
}
constexpr const char* kLargerNumaTaken = "pods: [{name: low, containers: [{guaranteed: 6, assigned: '1,3,5,7,9,11'}]}]";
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
    const Refusal* refusal = ledger.filter(pod, {&node, 1}, now).front();
    return refusal == nullptr ? "" : refusal->text;
  }
  std::ptrdiff_t passing(const PodFacts& pod, const std::vector<std::string_view>& nodes, Budget budget = {}) {
    return std::ranges::count(ledger.filter(pod, nodes, now, std::move(budget)), nullptr);
  }
  std::string worth_preempting(const PodFacts& pod, std::vector<PreemptionCandidate>&& candidates) {
    ledger.drop_useless(pod, candidates, now.wall);
    std::string nodes;
    for (const PreemptionCandidate& each : candidates) nodes += each.node;
    return nodes;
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
  CHECK(contains(filter(wanting("b", 6)), "a pod that has gone"));
  CHECK(contains(filter(wanting("b", 3)), "whole cores"));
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

TEST_CASE_FIXTURE(Scheduling, "memory that the host has taken lowers the score, and refuses no pod") {
  const PodFacts large = facts_of("large", "containers: [{requests: {memory: 12Gi}}]");
  const int before = score(large);
  report(R"(
snapshot:
  node: {status: {capacity: {cpu: 12, memory: "16Gi"}, allocatable: {cpu: 10, memory: "16284Mi", pods: 110}}}
  gauges: [{signal: memory.available, capacity: 16Gi, available: 10Gi}]
  host: {podsUnreclaimableBytes: 0})");
  CHECK(score(large) < NodeAccount::kMiddlingScore);
  CHECK(score(facts_of("small", "containers: [{requests: {memory: 1Gi}}]")) == before);
  CHECK(filter(large) == "");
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

TEST_CASE_FIXTURE(Scheduling, "a request for disk stays charged until it is written, on either disk") {
  std::string disk = "disk: {availableBytes: 35Gi}";
  std::string half = "12Gi";
  SUBCASE("one disk") {}
  SUBCASE("a separate image disk") {
    disk = "disk: {availableBytes: 35Gi, layout: split-disk}";
    half = "60Gi";
  }
  report(disk);
  CHECK(filter(facts_of("a", requesting(half))) == "");
  bind(facts_of("a", requesting(half) + ", status: {phase: Running}"));
  for (const std::string& second : {requesting(half), writing(half)})
    CHECK(contains(filter(facts_of("b", second)), "write less"));
  CHECK(filter(facts_of("b", requesting(half) + ", priority: 2000001000")) == "");
}

TEST_CASE_FIXTURE(Scheduling, "what a pod has written is not charged a second time") {
  const std::string running = ", status: {phase: Running}";
  SUBCASE("its request") {
    report("pods: [{name: a, usage: {items: [{kind: LAYER, device: sda, bytes: 30Gi}]}, " + requesting("30Gi") + "}]");
    bind(facts_of("a", requesting("30Gi") + running));
  }
  SUBCASE("its declared writes, where pods cannot be measured") {
    report("snapshot: {sources: [{name: usage, state: FAILED}]}\npods: [{name: a, " + writing("30Gi") + "}]");
    bind(facts_of("a", writing("30Gi") + running));
  }
  CHECK(filter(facts_of("b", requesting("19Gi"))) == "");
}

TEST_CASE_FIXTURE(Scheduling, "the last shared CPU is refused only where the kubelet could not start without it") {
  report(kLargerNumaTaken);
  CHECK(filter(wanting("a", 4)) == "");
  ledger.set_node(published_node(Analysis(scene_snapshot(
                      {kScheduledNode, kLargerNumaTaken,
                       "config: {cpuManagerPolicyOptions: {full-pcpus-only: true, strict-cpu-reservation: true}}"}))),
                  now.wall);
  bind(wanting("low", 6));
  CHECK(contains(filter(wanting("a", 4)), "last shared CPU"));
  CHECK_FALSE(ledger.may_preempt(wanting("a", 4), now));
  CHECK(filter(wanting("a", 2)) == "");
  CHECK(contains(filter(wanting("b", 2)), "tried again"));
}

TEST_CASE_FIXTURE(Scheduling, "memory pressure keeps a BestEffort pod away unless it tolerates that") {
  report("devices: {a.io/nic: [1]}\nsnapshot: {gauges: [{signal: memory.available, capacity: 16Gi, available: 1Mi}]}");
  const std::string best_effort = "containers: [{limits: {a.io/nic: 1}}]";
  CHECK(filter(facts_of("a", best_effort)) != "");
  CHECK(filter(facts_of(
            "a", best_effort + ", tolerations: [{key: node.kubernetes.io/memory-pressure, operator: Exists}]")) == "");
}

TEST_CASE_FIXTURE(Scheduling, "holds refuse no more nodes than their pods can take") {
  for (const char* name : {"w1", "w2"}) report("", name);
  const std::vector<std::string_view> nodes{"w0", "w1", "w2"};
  CHECK_FALSE(ledger.is_held_back(wanting("a", 6), nodes, now));
  CHECK(passing(wanting("a", 6), nodes) == 3);
  CHECK(ledger.is_held_back(wanting("b", 6), nodes, now));
  for (const char* name : {"b", "c"}) CHECK(passing(wanting(name, 6), nodes) == 3);
  CHECK(passing(wanting("d", 6), nodes) == 0);
}

TEST_CASE_FIXTURE(Scheduling, "a hold follows the scheduler's nomination, for as long as a binding may take") {
  report("", "w1");
  CHECK(passing(wanting("a", 6), {"w0", "w1"}) == 2);
  ledger.set_unbound_pod(wanting("a", 6, "status: {nominatedNodeName: w1}"), now.steady);
  CHECK(filter(wanting("b", 6), "w0") == "");
  wait(9min);
  CHECK(contains(filter(wanting("b", 6), "w1"), "held"));
  SUBCASE("and no longer") { wait(2min); }
  SUBCASE("or until it is withdrawn") { ledger.set_unbound_pod(wanting("a", 6), now.steady); }
  CHECK(filter(wanting("b", 6), "w1") == "");
}

TEST_CASE_FIXTURE(Scheduling, "a node that there was no time to judge passes") {
  CHECK(passing(wanting("odd", 3), {"w0"}, {.has_time = [] { return false; }}) == 1);
  CHECK(passing(wanting("odd", 3), {"w0"}) == 0);
  CHECK(passing(wanting("a", 6), {"w0"}) == 1);
  CHECK(passing(wanting("b", 6), {"w0"}, {.placements = 0}) == 1);
  CHECK(passing(wanting("c", 6), {"w0"}) == 0);
  std::vector<std::string> steps(2000);
  for (int number = 0; std::string & step : steps) step = fmt::format("{{name: c{}, guaranteed: 3}}", number++);
  CHECK_FALSE(ledger.has_view_on(wanting("huge", 3, "initContainers: [" + join(steps) + "]")));
}

TEST_CASE_FIXTURE(Scheduling, "only a rejection that will last lets a refused pod preempt") {
  PodFacts high = wanting("high", 6, "priority: 9");
  report(kLargerNumaTaken);
  bind(wanting("low", 6));
  CHECK(filter(high) != "");
  CHECK(ledger.may_preempt(high, now));
  const auto remove_low = [&] { ledger.remove_pod(wanting("low", 6).id, now.wall); };
  SUBCASE("a hold") {
    remove_low();
    report("");
    CHECK(filter(wanting("other", 6)) == "");
  }
  SUBCASE("a report that counts a pod that has gone") { remove_low(); }
  SUBCASE("a pod that is going") {
    PodFacts going = wanting("low", 6);
    going.terminating = true;
    bind(going);
  }
  SUBCASE("a pod that the kubelet has yet to place") { report(""); }
  SUBCASE("a disk") { high = facts_of("high", writing("21Gi")); }
  SUBCASE("pressure") { report("disk: {availableBytes: 1Gi}"); }
  SUBCASE("victims that freed no room for it") { high = wanting("high", 6, "status: {nominatedNodeName: w0}"); }
  CHECK(filter(high) != "");
  CHECK_FALSE(ledger.may_preempt(high, now));
}

TEST_CASE_FIXTURE(Scheduling, "a pod's end that is heard after the filter still stops the preemption") {
  report(kLargerNumaTaken);
  bind(wanting("low", 6));
  CHECK(filter(wanting("high", 6)) != "");
  ledger.remove_pod(wanting("low", 6).id, now.wall);
  CHECK_FALSE(ledger.may_preempt(wanting("high", 6), now));
  CHECK_FALSE(ledger.may_preempt(wanting("other", 6, "status: {nominatedNodeName: w0}"), now));
  // In a later attempt the scheduler's own filters have left it no node.
  wait(11s);
  CHECK(ledger.may_preempt(wanting("high", 6), now));
}

TEST_CASE_FIXTURE(Scheduling, "no pod takes the room that one of higher priority waits for") {
  const PodFacts high = wanting("high", 6, "priority: 9");
  const PodFacts plain = facts_of("plain", "containers: [{requests: {cpu: 6}}]");
  report(kLargerNumaTaken);
  CHECK_FALSE(ledger.has_view_on(plain));
  CHECK(contains(filter(high), "a pod that has gone"));
  report("");
  CHECK(ledger.has_view_on(plain));
  CHECK(contains(filter(plain), "higher priority"));
  CHECK_FALSE(ledger.may_preempt(plain, now));
  CHECK(filter(wanting("peer", 2, "priority: 9")) == "");
  SUBCASE("until it passes") { CHECK(filter(high) == ""); }
  SUBCASE("or is not heard of again") { wait(46s); }
  SUBCASE("or is deleted") { ledger.remove_pod(high.id, now.wall); }
  CHECK(filter(plain) == "");
}

TEST_CASE_FIXTURE(Scheduling, "a pod waits for the room that its victims freed, and leaves other room to others") {
  const PodFacts high = wanting("high", 6, "priority: 9, status: {nominatedNodeName: w0}");
  report(kLargerNumaTaken);
  report("", "w1");
  CHECK(passing(high, {"w0", "w1"}) == 0);
  CHECK_FALSE(ledger.may_preempt(high, now));
  SUBCASE("which it keeps from nobody") { CHECK(filter(wanting("other", 6), "w1") == ""); }
  SUBCASE("until the report comes") {
    report("");
    CHECK(filter(high) == "");
  }
  SUBCASE("and then goes there, though the scheduler has just been told no") {
    CHECK(contains(filter(high), "a pod that has gone"));
    report("");
    const auto refusals = ledger.filter(high, std::vector<std::string_view>{"w0", "w1"}, now);
    CHECK(refusals[0] == nullptr);
    CHECK(refusals[1] != nullptr);
  }
  SUBCASE("also once the scheduler has cleared the nomination") {
    const PodFacts cleared = wanting("high", 6, "priority: 9");
    for (int attempt = 0; attempt < 2; ++attempt) {
      CHECK_FALSE(ledger.is_held_back(cleared, std::vector<std::string_view>{"w0", "w1"}, now));
      CHECK(passing(cleared, {"w0", "w1"}) == 0);
      CHECK_FALSE(ledger.may_preempt(cleared, now));
    }
    report("");
    CHECK(passing(cleared, {"w0", "w1"}) == 1);
  }
  SUBCASE("or is no longer believed") {
    wait(61s);
    CHECK(passing(high, {"w0", "w1"}) == 2);
  }
  SUBCASE("unless the scheduler's own filters refuse that node") { CHECK(passing(high, {"w1"}) == 1); }
  SUBCASE("or the kubelet would reject the pod there for good") {
    bind(wanting("low", 6));
    CHECK(passing(high, {"w0", "w1"}) == 1);
  }
}

TEST_CASE_FIXTURE(Scheduling, "no victim goes where the pod would still be refused") {
  report(kLargerNumaTaken);
  bind(wanting("low", 6));
  bind(facts_of("plain", "containers: [{}]"));
  CHECK(worth_preempting(wanting("a", 6), {{"w0", {"low"}}}) == "w0");
  CHECK(worth_preempting(wanting("a", 6), {{"w0", {"plain"}}}) == "");
  for (const int cpus : {3, 8})
    CHECK(worth_preempting(wanting("a", cpus), {{"w0", {"low"}}, {"w1", {"x", "y"}}}) == "w1");
  // The kubelet would have taken this one, so its other nodes must cost no more.
  CHECK(worth_preempting(facts_of("a", writing("21Gi")), {{"w0", {"low"}}, {"w1", {"x"}}, {"w2", {"y", "z"}}}) == "w1");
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
    AdmissionCache cache;
    std::vector<PoolState> states{pool_state_of(emptied(node.facts.capacity)), pool_state_of(node.facts.capacity)};
    std::vector<PodShape> shapes;
    for (int number = 0; number < 6; ++number) {
      const PodShape shape = PodFacts(*any_pod().object).shape;
      if (shape.bytes.empty()) continue;
      shapes.push_back(shape);
      for (const PoolState& pools : std::vector(states)) states.push_back(*cache.after(pools, shape));
    }
    for (const PodShape& shape : shapes) {
      const PodDemand demand = shape.demand();
      for (const PoolState& pools : states) {
        const Admission admission = admit(*pools.capacity, demand);
        const bool refused =
            !admission.refusals.empty() ||
            (admission.verdict() == Verdict::kAtRisk &&
             std::ranges::any_of(admission.risks, [](const Reason& each) { return extender_refuses(each, false); }));
        RC_ASSERT((cache.refusal(pools, shape, {}) != nullptr) == refused);
      }
    }
  });
}

// With the scheduler's own sums out of the way.
Node any_roomy_node(const std::string& name, std::vector<v1::Pod>& pods) {
  const Analysis sample(any_busy_node());
  v1::Node node = *published_node(sample, name).object;
  for (auto& [resource, amount] : *node.mutable_status()->mutable_allocatable()) amount = "1Pi";
  (*node.mutable_status()->mutable_allocatable())["a.io/nic"] = "100";
  for (const auto& listed : sample.node.listed_pods()) {
    v1::Pod pod = listed->object;
    pod.mutable_spec()->set_node_name(name);
    pods.push_back(std::move(pod));
  }
  return must(Node::parse(node));
}

v1::Pod any_writing_pod(const std::string& name) {
  v1::Pod pod = any_between(0, 2) > 0 ? *any_pod().object : *scene_pod("containers: [{}]").object;
  pod.mutable_metadata()->set_name(name);
  pod.mutable_metadata()->set_uid(name);
  pod.mutable_status()->set_phase(any_choice({"Pending", "Running"}));
  const auto amount = [] { return any_choice({"1Mi", "5Gi", "20Gi"}); };
  if (any_between(0, 1) == 0)
    (*pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_requests())["ephemeral-storage"] =
        amount();
  if (any_between(0, 2) == 0) (*pod.mutable_metadata()->mutable_annotations())[kWritesAnnotation] = amount();
  return pod;
}

TEST_CASE("where and the extender agree on every node") {
  check_property([] {
    Cluster cluster;
    cluster.time = kPublishedAt;
    cluster.read.emplace("pods");
    Scheduling scheduling;
    for (const std::string name : {"w0", "w1"}) {
      std::vector<v1::Pod> pods;
      const Node node = any_roomy_node(name, pods);
      cluster.add_node(node);
      scheduling.ledger.set_node(node, kPublishedAt);
      for (int late = any_between(0, 3); late > 0; --late)
        pods.emplace_back(any_writing_pod(name + std::to_string(late))).mutable_spec()->set_node_name(name);
      for (const v1::Pod& pod : pods) {
        cluster.add_pod(pod);
        PodFacts facts(pod);
        facts.id += id_of(name);  // each node's scene numbers its own pods
        scheduling.bind(facts, name);
      }
    }
    const ClusterView view(cluster);
    for (int number = 0; number < 4; ++number) {
      v1::Pod pod = any_writing_pod("new");
      pod.clear_status();
      const v1::Where where = find_places(view, {pod, Origin::kPending}).where;
      for (const v1::Where::Group& group : where.groups()) {
        // Under pressure a taint keeps away the pods that the extender does not judge.
        if (group.verdict() == v1::Fit::UNKNOWN || (group.code() == "Evicted" && PodFacts(pod).shape.bytes.empty()))
          continue;
        for (const std::string& node : group.nodes()) {
          const std::string refusal = scheduling.filter(PodFacts(pod), node);
          RC_ASSERT(refusal.substr(0, refusal.find(':')) == "node(s) " + group.message());
        }
      }
      for (const v1::Where::Node& node : where.nodes()) {
        if (node.verdict() == v1::Fit::FITS) RC_ASSERT(scheduling.filter(PodFacts(pod), node.name()) == "");
      }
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
