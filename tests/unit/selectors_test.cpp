#include "model/selectors.h"

#include "tests/support/expect.h"

namespace headroom {
namespace {

using Matches = std::initializer_list<std::pair<std::string, bool>>;

v1::Node labelled_node() { return from_yaml<v1::Node>("metadata: {name: n1, labels: {zone: a, gpus: 4}}"); }

TEST_CASE("kubectl's selectors") {
  for (const auto& [text, matches] : Matches{
           {"", true},
           {"zone=a", true},
           {"zone==b", false},
           {"zone!=a", false},
           {"rack!=a", true},
           {"zone in (b, a),gpus", true},
           {"zone notin (a,b)", false},
           {"!rack", true},
           {"zone=a,rack", false},
       }) {
    INFO(text);
    CHECK(selects(must(parse_selector(text)), labelled_node().metadata().labels()) == matches);
  }
  for (const char* text : {"=a", "zone in (a", "zone near (a)", "a b", ",a"}) CHECK_FALSE(parse_selector(text));
}

TEST_CASE("node affinity needs all of any one term") {
  for (const auto& [terms, matches] : Matches{
           {"{matchExpressions: [{key: gpus, operator: Gt, values: [3]}]}", true},
           {"{matchExpressions: [{key: gpus, operator: Lt, values: [4]}]}", false},
           {"{matchExpressions: [{key: zone, operator: Exists}, {key: rack, operator: Exists}]}", false},
           {"{}, {matchFields: [{key: metadata.name, operator: In, values: [n1]}]}", true},
           {"{}", false},
       }) {
    INFO(terms);
    const Pod pod =
        scene_pod("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
                  terms + "]}}}");
    CHECK(matches_node(*pod.object, labelled_node()) == matches);
  }
}

TEST_CASE("tolerations") {
  const auto taint = from_yaml<v1::Taint>("{key: k, value: v, effect: NoExecute}");
  for (const auto& [toleration, matches] : Matches{
           {"{operator: Exists}", true},
           {"{key: k, value: v}", true},
           {"{key: k}", false},
           {"{key: other, operator: Exists}", false},
           {"{key: k, operator: Exists, effect: NoSchedule}", false},
       }) {
    INFO(toleration);
    CHECK(tolerates(*scene_pod("tolerations: [" + toleration + "]").object, taint) == matches);
  }
}

}  // namespace
}  // namespace headroom
