#include "extender/wire.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "base/text.h"
#include "kube/objects.h"

namespace headroom {
namespace {

constexpr std::size_t kMostOfferedNodes = 50'000;
constexpr std::size_t kMostVictims = 250'000;

// Go reads keys in any case, and older schedulers wrote them in lower. No object of the protocol has many.
Json any_case(const Json& object, std::string_view key) {
  constexpr std::size_t kMostKeys = 100;
  if (object.size() > kMostKeys) return {};
  for (auto& [name, value] : object.members()) {
    if (lower(name) == key && !value.is_null()) return value;
  }
  return {};
}

Status read_candidates(const Json& by_node, SchedulerRequest& request) {
  std::size_t victim_count = 0;
  for (const auto& [node, victims] : by_node.members()) {
    const Json pods = any_case(victims, "pods");
    victim_count += pods.size();
    if (victim_count > kMostVictims) return failure("it names more than the limit of {} victims", kMostVictims);
    PreemptionCandidate candidate{node, {}, parse_int(any_case(victims, "numpdbviolations").text()).value_or(0)};
    for (const Json& pod : pods.items())
      candidate.victims.push_back((pod["metadata"].is_object() ? pod["metadata"]["uid"] : any_case(pod, "uid")).text());
    request.candidates.push_back(std::move(candidate));
  }
  return {};
}

// Streams, since a tree of 5,000 names would take longer to build than the whole answer may.
class AnswerWriter : public rapidjson::Writer<rapidjson::StringBuffer> {
 public:
  AnswerWriter() { Reset(buffer_); }

  AnswerWriter& text(std::string_view value) {
    String(value.data(), static_cast<rapidjson::SizeType>(value.size()));
    return *this;
  }
  std::string finish() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  rapidjson::StringBuffer buffer_;
};

}  // namespace

Result<SchedulerRequest> SchedulerRequest::parse(std::string_view body) {
  const auto document = Json::parse(body);
  if (!document) return document.error();
  const Json object = any_case(*document, "pod");
  if (!object.is_object()) return failure("it has no Pod");
  const auto pod = decode_pod(object);
  if (!pod) return pod.error();
  SchedulerRequest request{*document, PodFacts(*pod)};
  const Json names = any_case(*document, "nodenames");
  const Json nodes = any_case(*document, "nodes");
  Json candidates = any_case(*document, "nodenametometavictims");
  if (candidates.size() == 0) candidates = any_case(*document, "nodenametovictims");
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
  const auto passes = [&](std::size_t index) { return refusals.empty() || refusals[index] == nullptr; };
  AnswerWriter out;
  out.StartObject();
  if (request.nodes) out.text("Nodes").StartObject();
  out.text(request.nodes ? "items" : "NodeNames").StartArray();
  for (std::size_t i = 0; i < request.names.size(); ++i) {
    if (passes(i) && !request.nodes) out.text(request.names[i]);
    if (!passes(i) || !request.nodes) continue;
    const std::string node = (*request.nodes)[i].minified();
    out.RawValue(node.data(), node.size(), rapidjson::kObjectType);
  }
  out.EndArray();
  if (request.nodes) out.EndObject();
  out.text("FailedNodes").StartObject();
  out.EndObject();
  // Victims are chosen by the built-in filters alone, so no preemption can answer these.
  out.text("FailedAndUnresolvableNodes").StartObject();
  for (std::size_t i = 0; i < refusals.size(); ++i) {
    if (!passes(i)) out.text(request.names[i]).text(refusals[i]->text);
  }
  out.EndObject();
  out.text("Error").text("").EndObject();
  return out.finish();
}

std::string error_answer(std::string_view error) {
  AnswerWriter out;
  out.StartObject();
  out.text("Error").text(printable(error)).EndObject();
  return out.finish();
}

std::string priorities_answer(const SchedulerRequest& request, std::span<const int> scores) {
  AnswerWriter out;
  out.StartArray();
  for (std::size_t i = 0; i < scores.size(); ++i) {
    out.StartObject();
    out.text("Host").text(request.names[i]).text("Score").Int(scores[i]);
    out.EndObject();
  }
  out.EndArray();
  return out.finish();
}

std::string preemption_answer(std::span<const PreemptionCandidate> candidates) {
  AnswerWriter out;
  out.StartObject();
  out.text("NodeNameToMetaVictims").StartObject();
  for (const PreemptionCandidate& candidate : candidates) {
    out.text(candidate.node).StartObject();
    out.text("Pods").StartArray();
    for (const std::string& uid : candidate.victims) {
      out.StartObject();
      out.text("UID").text(uid).EndObject();
    }
    out.EndArray();
    out.text("NumPDBViolations").Int64(candidate.broken_budgets);
    out.EndObject();
  }
  out.EndObject();
  out.EndObject();
  return out.finish();
}

}  // namespace headroom
