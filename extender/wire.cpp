#include "extender/wire.h"

#include "base/document/writer.h"
#include "base/text.h"
#include "kube/objects.h"

namespace headroom {
namespace {

constexpr std::size_t kMostOfferedNodes = 50'000;
constexpr std::size_t kMostVictims = 250'000;

Status read_candidates(const Json& by_node, SchedulerRequest& request) {
  std::size_t victim_count = 0;
  for (const auto& [node, victims] : by_node.members()) {
    const Json pods = victims["Pods"];
    victim_count += pods.size();
    if (victim_count > kMostVictims) return failure("it names more than the limit of {} victims", kMostVictims);
    PreemptionCandidate candidate{node, {}, parse_int(victims["NumPDBViolations"].text()).value_or(0)};
    for (const Json& pod : pods.items())
      candidate.victims.push_back((pod["metadata"].is_object() ? pod["metadata"]["uid"] : pod["UID"]).text());
    request.candidates.push_back(std::move(candidate));
  }
  return {};
}

// A list or an object is appended to, since a tree of 5,000 names would take longer to build than the whole answer may.
class Items {
 public:
  // Starts the next.
  Items& next() {
    if (!text_.empty()) text_ += ',';
    return *this;
  }
  Items& raw(std::string_view json) {
    text_ += json;
    return *this;
  }
  Items& quoted(std::string_view value) {
    const bool plain =
        std::ranges::all_of(value, [](char each) { return each >= ' ' && each <= '~' && each != '"' && each != '\\'; });
    return plain ? raw("\"").raw(value).raw("\"") : raw(json_text(value));
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace

Result<SchedulerRequest> SchedulerRequest::parse(std::string_view body) {
  const auto document = Json::parse(body);
  if (!document) return document.error();
  const Json object = (*document)["Pod"];
  if (!object.is_object()) return failure("it has no Pod");
  const auto pod = decode_pod(object);
  if (!pod) return pod.error();
  SchedulerRequest request{*document, PodFacts(*pod)};
  const Json names = (*document)["NodeNames"];
  const Json nodes = (*document)["Nodes"];
  Json candidates = (*document)["NodeNameToMetaVictims"];
  if (candidates.size() == 0) candidates = (*document)["NodeNameToVictims"];
  if (std::max(names.size(), nodes["items"].size()) + candidates.size() > kMostOfferedNodes)
    return failure("it offers more than the limit of {} nodes", kMostOfferedNodes);
  if (!names.is_null()) {
    auto texts = names.strings();
    if (!texts) return failure("NodeNames must be a list of names");
    request.names = *std::move(texts);
  } else if (nodes.is_object()) {
    request.nodes = nodes["items"].items();
    for (const Json& node : *request.nodes) request.names.push_back(node["metadata"]["name"].view());
  }
  HEADROOM_TRY(read_candidates(candidates, request));
  return request;
}

std::string filter_answer(const SchedulerRequest& request, std::span<const Refusal* const> refusals) {
  Items passed;
  Items refused;
  absl::flat_hash_map<const Refusal*, std::string> texts;  // thousands of nodes share a few
  for (std::size_t i = 0; i < request.names.size(); ++i) {
    if (!refusals.empty() && refusals[i] != nullptr) {
      std::string& text = texts[refusals[i]];
      if (text.empty()) text = ":" + json_text(refusals[i]->text);
      refused.next().quoted(request.names[i]).raw(text);
    } else if (request.nodes) {
      passed.next().raw((*request.nodes)[i].minified());
    } else {
      passed.next().quoted(request.names[i]);
    }
  }
  // Victims are chosen by the built-in filters alone, so no preemption can answer these.
  return fmt::format(R"({{{}[{}]{},"FailedNodes":{{}},"FailedAndUnresolvableNodes":{{{}}},"Error":""}})",
                     request.nodes ? R"("Nodes":{"items":)" : R"("NodeNames":)", passed.text(),
                     request.nodes ? "}" : "", refused.text());
}

std::string error_answer(std::string_view error) { return json_text({{"Error", printable(error)}}); }

std::string priorities_answer(const SchedulerRequest& request, std::span<const int> scores) {
  Items hosts;
  for (std::size_t i = 0; i < scores.size(); ++i)
    hosts.next()
        .raw(R"({"Host":)")
        .quoted(request.names[i])
        .raw(R"(,"Score":)")
        .raw(std::to_string(scores[i]))
        .raw("}");
  return "[" + hosts.text() + "]";
}

std::string preemption_answer(std::span<const PreemptionCandidate> candidates) {
  Items nodes;
  for (const PreemptionCandidate& candidate : candidates) {
    Items pods;
    for (const std::string& uid : candidate.victims) pods.next().raw(R"({"UID":)").quoted(uid).raw("}");
    nodes.next()
        .quoted(candidate.node)
        .raw(fmt::format(R"(:{{"Pods":[{}],"NumPDBViolations":{}}})", pods.text(), candidate.broken_budgets));
  }
  return R"({"NodeNameToMetaVictims":{)" + nodes.text() + "}}";
}

}  // namespace headroom
