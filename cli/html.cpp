#include "cli/html.h"

#include "base/document/json.h"
#include "base/document/writer.h"
#include "base/text.h"
#include "cli/fix_output.h"
#include "cli/render.h"

namespace headroom {
namespace {

constexpr std::string_view kPageTemplate =
#include "cli/html_page.inc"
    ;

// The page shows none of what admission needs, which is most of a fleet's bytes.
v1::Fleet without_admission(v1::Fleet fleet) {
  for (v1::Fleet::Node& node : *fleet.mutable_nodes()) {
    if (!node.has_report()) continue;
    node.mutable_report()->clear_admission();
    node.mutable_report()->clear_counted_pods();
    node.mutable_report()->clear_requested();
  }
  return fleet;
}

}  // namespace

std::string html_page(const google::protobuf::Message& answer) {
  JsonValue commands = JsonValue::object();
  for (const v1::Fix& fix : fixes_in(answer)) {
    for (const v1::Edit& edit : fix.edits()) commands[fix.summary()].push_back(command_for(edit));
  }
  const auto* report = google::protobuf::DynamicCastToGenerated<v1::Report>(&answer);
  const auto* fleet = google::protobuf::DynamicCastToGenerated<v1::Fleet>(&answer);
  const std::string data = fmt::format(R"({{"version":"{}","verdict":"{}","commands":{},"{}":{}}})", HEADROOM_VERSION,
                                       report != nullptr ? verdict_name(*report) : verdict_name(*fleet),
                                       json_text(commands), report != nullptr ? "report" : "fleet",
                                       report != nullptr ? to_json(*report, JsonStyle::kAnswerLine)
                                                         : to_json(without_admission(*fleet), JsonStyle::kAnswerLine));
  // No name can then end the element that holds the data.
  return replace_all(kPageTemplate, "{{DATA}}", replace_all(data, "<", "\\u003c"));
}

}  // namespace headroom
