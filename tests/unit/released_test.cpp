// What each release wrote on a real node must open whole in every later one. Add to these files; never rewrite them.
#include <regex>

#include "agent/config.h"
#include "agent/state_file.h"
#include "analysis/admission/admit.h"
#include "analysis/node_state.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/capture.h"
#include "kube/objects.h"
#include "model/names.h"
#include "summary/read_back.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace headroom {
namespace {

// Runs the rest of a test once for each release.
std::string each_release() {
  std::string release;
  SUBCASE("0.1.0") { release = "0.1.0"; }
  SUBCASE("0.2.0") { release = "0.2.0"; }
  SUBCASE("0.3.0") { release = "0.3.0"; }
  return release;
}

std::string released(const std::string& release, const char* name) {
  return must(read_file(fmt::format("{}/released/{}/{}", HEADROOM_TESTS_DIR, release, name)));
}

TEST_CASE("a released capture loses no field, and still shows its phantom") {
  const std::string release = each_release();
  const v1::Snapshot snapshot = must(decode_capture(released(release, "capture.json")));
  CHECK(mismatch(snapshot, released(release, "capture.json")) == "");
  CHECK(mismatch(report_of(snapshot), "{cpu: {phantomMillis: 200}, findings: [{id: PhantomCpuRequest}]}") == "");
}

TEST_CASE("a released configuration opens, with every key that it offers") {
  const std::string release = each_release();
  const Scratch directory;
  // Its keys are commented out, each with its default or an example.
  std::string text = std::regex_replace(released(release, "headroomd.yaml"), std::regex("\n#(?! \\S)"), "\n");
  text = replace_all(replace_all(text, "HOST:PORT", "127.0.0.1:9479"), "NAMESPACE/NAME", "headroom/reader");
  directory.write("headroomd.yaml",
                  replace_all(replace_all(text, "/etc/headroom", directory.path()), "Group: adm", "Group: '0'"));
  for (const char* name : {"tls.crt", "tls.key", "client-ca.crt"}) directory.write(name, "-----BEGIN ");
  const std::string path = directory / "headroomd.yaml";
  const std::array arguments{"headroomd", "--config", path.c_str()};
  CHECK(mismatch(must(load_settings(arguments.size(), arguments.data()))->config, must(read_file(path))) == "");
}

TEST_CASE("a released state file loses no field") {
  const std::string release = each_release();
  internal::v1::AgentState state;
  REQUIRE(error_of(decode_document(released(release, "state.json"), state, Json::UnknownKeys::kRefuse)) == "");
  const v1::History history = must(decode_state(
      released(release, "state.json"), {state.boot_id(), from_unix(state.boot_time()), from_unix(state.saved_at())}));
  CHECK_FALSE(history.series().empty());
  CHECK(mismatch(history, to_json(state.history(), JsonStyle::kCompact)) == "");
}

TEST_CASE("a released annotation loses no field, and admits what the capture of its node does") {
  const std::string release = each_release();
  const Node node = must(Node::parse(must(decode_node(must(Json::parse(released(release, "node.json")))))));
  const v1::Snapshot snapshot = must(decode_capture(released(release, "capture.json")));
  const v1::Fleet::Node row = read_report(node, to_instant(snapshot.time()));
  CHECK(row.agent() == v1::Fleet::Node::FRESH);
  CHECK(mismatch(row.report(), std::string(lookup(node.object->metadata().annotations(), kReportAnnotation))) == "");
  AdmissionReader reader;
  NodeCapacity capacity = published_capacity(node, row, reader);
  capacity.requested = NodeState(snapshot).requested;
  for (int cpus = 1; cpus <= 8; ++cpus) {
    const Pod pod = scene_pod(fmt::format("containers: [{{guaranteed: {}}}]", cpus));
    const Verdict verdict = admit(capacity, PodDemand(pod)).verdict();
    const bool fits = fit_of(snapshot, pod).verdict() != v1::Fit::REJECTED;
    // Release 0.1 did not publish what admission needs.
    CHECK((verdict == Verdict::kUnknown ? release == "0.1.0" : (verdict != Verdict::kRejected) == fits));
  }
}

}  // namespace
}  // namespace headroom
