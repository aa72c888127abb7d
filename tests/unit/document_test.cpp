#include "base/document/json.h"
#include "base/text.h"
#include "kube/manifest.h"
#include "kube/objects.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

std::string nested_lists(std::size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); }

TEST_CASE("nesting is limited alike in JSON and YAML") {
  for (const std::string start : {"", "--- "}) {
    CHECK(error_of(Json::parse_document(start + nested_lists(kMaxNesting))) == "");
    CHECK(contains(error_of(Json::parse_document(start + nested_lists(kMaxNesting + 1))), "limit of 100 levels"));
    CHECK(contains(error_of(Json::parse_document(start + nested_lists(100'000))), "limit of 100 levels"));
  }
  const std::string through_alias =
      "a: &a " + nested_lists(60) + "\nb: " + std::string(60, '[') + "*a" + std::string(60, ']');
  CHECK(contains(error_of(Json::parse_document(through_alias)), "limit of 100 levels"));
}

TEST_CASE("an absent text is no document") { CHECK(error_of(Json::parse({})) == "it is empty"); }

TEST_CASE("aliases expand, but only so far") {
  const Json merged = must(Json::parse_document("{a: &a {x: 1, y: 2}, b: {y: 3, <<: *a}}"));
  CHECK(merged["b"]["x"].text() == "1");
  CHECK(merged["b"]["y"].text() == "3");
  std::string doubling = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  CHECK(contains(error_of(Json::parse_document(doubling)), "aliases expand past the limit"));
  CHECK(contains(error_of(Json::parse_document("a: &a [*a]")), "its own anchor"));
}

TEST_CASE("a fault in a document is named by its place") {
  for (const auto& [text, problem] : std::initializer_list<std::pair<const char*, std::string>>{
           {"# nothing", "it is empty"},
           {"a: 1\n---\nb: 2", "2 documents"},
           {"spec:\n  nodeName: {{ .Name }}", "line 2"},
           {"spec: {containers: {}}", "spec.containers: must be a list"},
           {"spec: {containers: [{}, {name: []}]}", "spec.containers[1].name: must be a single value"},
           {"spec: {priority: 3000000000}", "spec.priority: must be a whole number"},
           {"spec: {priorty: 1}", "spec.priorty: unknown key"},
       }) {
    v1::Pod pod;
    const std::string error = error_of(decode_document(text, pod, Json::UnknownKeys::kRefuse));
    INFO(error);
    CHECK(contains(error, problem));
  }
}

TEST_CASE("decoding merges maps, replaces lists and deletes on null") {
  auto spec = from_yaml<v1::PodSpec>("{overhead: {a: 1, b: 2, c: 3}, containers: [{name: x}, {name: y}], priority: 1}");
  merge_yaml("{overhead: {a: null, b: 5, d: 4}, containers: [{name: z}], priority: null}", spec);
  CHECK(mismatch(spec, "{overhead: {a: null, b: 5, c: 3, d: 4}, containers: [{name: z}], priority: null}") == "");
}

TEST_CASE("a manifest gives its one pod, defaulted") {
  const std::string spec = "spec: {containers: [{name: app, resources: {limits: {cpu: 1.5}}}]}";
  const std::string pod = "{kind: Pod, metadata: {name: db}, " + spec + "}";
  for (const std::string& manifest : {
           pod,
           "kind: Service\n---\n" + pod,
           "{kind: Deployment, metadata: {name: db}, spec: {template: {" + spec + "}}}",
           "{kind: CronJob, metadata: {name: db}, spec: {jobTemplate: {spec: {template: {" + spec + "}}}}}",
       }) {
    CHECK(mismatch(*must(read_manifest(manifest)).pod.object,
                   "{metadata: {name: db}, spec: {containers: [{resources: {requests: {cpu: 1.5}}}]}}") == "");
  }
  CHECK(contains(error_of(read_manifest(pod + "\n---\n" + pod)), "2 pods"));
  CHECK(contains(error_of(read_manifest("kind: VirtualMachine")), "spec.template.spec.domain"));
}

TEST_CASE("a slip under spec is named, as kubectl --validate would") {
  for (const auto& [spec, named] : std::initializer_list<std::pair<std::string, const char*>>{
           {"{containers: [{name: a, resource: {}}]}", "resources"},
           {"{containers: [{name: a}], limits: {cpu: 1}}", "limits"},
           {"{containers: [{name: a, resources: {cpu: 1}}]}", "cpu"},
           {"{containers: [{name: a, resources: {limits: {cpu: two}}}]}", "two"},
           {"{containers: [{name: a, resources: {limits: {CPU: 2}}}]}", "CPU"},
           {"{containers: {name: a}}", "containers"},
           {"{containers: [{name: a}], nodeSelector: [a]}", "nodeSelector"},
       }) {
    INFO(spec);
    CHECK(contains(error_of(read_manifest("{kind: Pod, spec: " + spec + "}")), named));
  }
  CHECK(error_of(read_manifest("{kind: Pod, metadata: {uid: u, resourceVersion: '1'}, spec: {containers: [{name: "
                               "a}], fromTheFuture: 1}}")) == "");
}

TEST_CASE("the tests' own matcher tells differences") {
  const auto spec = from_yaml<v1::PodSpec>("{nodeName: worker, containers: [{name: x}]}");
  for (const char* wrong : {"nodeName: work", "nodeName: ...boss...", "nodeName: null", "priority: 0", "containers: []",
                            "containers: [{name: y}]", "containers: {}"}) {
    CHECK(mismatch(spec, wrong) != "");
  }
  CHECK_THROWS(mismatch(spec, "nodeNmae: null"));
}

}  // namespace
}  // namespace headroom
