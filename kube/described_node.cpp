#include "kube/described_node.h"

#include "base/text.h"
#include "model/node.h"

namespace headroom {
namespace {

// "key=value:Effect", where the value may be left out.
void add_described_taint(std::string_view text, v1::Node& node) {
  const auto [pair, effect] = split_once(text, ':');
  v1::Taint& taint = *node.mutable_spec()->add_taints();
  taint.set_key(std::string(split_once(pair, '=').first));
  taint.set_value(std::string(split_once(pair, '=').second));
  taint.set_effect(std::string(effect));
}

void add_described_line(std::string_view section, std::string_view text, DescribedNode& described) {
  v1::Node& node = described.node;
  const auto put = [&](StringMap& map, char separator) {
    map[std::string(split_once(text, separator).first)] = trim(split_once(text, separator).second);
  };
  v1::Node::Status& status = *node.mutable_status();
  if (section == "Name") node.mutable_metadata()->set_name(std::string(text));
  if (section == "Labels") put(*node.mutable_metadata()->mutable_labels(), '=');
  if (section == "Taints") add_described_taint(text, node);
  if (section == "Unschedulable") node.mutable_spec()->set_unschedulable(text == "true");
  if (section == "Capacity") put(*status.mutable_capacity(), ':');
  if (section == "Allocatable") put(*status.mutable_allocatable(), ':');
  if (section == "System Info" && text.starts_with("Kubelet Version:"))
    status.mutable_node_info()->set_kubelet_version(std::string(trim(split_once(text, ':').second)));
  const auto cells = split_whitespace(text);
  if (section == "Allocated resources" && cells.size() > 1 && parse_amount("", cells[1]))
    described.requests[std::string(cells[0])] = cells[1];
  if (section == "Non-terminated Pods" && text.ends_with(" in total)") && parse_int(cells[0].substr(1)) >= 0)
    described.requests[std::string(kPods)] = cells[0].substr(1);
  if (section == "Conditions" && cells.size() > 1 &&
      (cells[1] == "True" || cells[1] == "False" || cells[1] == "Unknown")) {
    v1::Condition& condition = *status.add_conditions();
    condition.set_type(std::string(cells[0]));
    condition.set_status(std::string(cells[1]));
  }
}

}  // namespace

bool is_node_description(std::string_view text) {
  return (text.starts_with("Name:") || contains(text, "\nName:")) && contains(text, "\nAllocatable:");
}

Result<DescribedNode> node_from_description(std::string_view text) {
  DescribedNode described;
  const v1::Node& node = described.node;
  std::string_view section;
  const std::string plain = replace_all(text, "\u00a0", " ");
  for (std::string_view line : split(plain, '\n')) {
    if (!line.empty() && line[0] != ' ' && line[0] != '\t') {
      std::tie(section, line) = split_once(line, ':');
      if (section == "Name" && !node.metadata().name().empty()) return failure("it describes more than one Node");
    }
    if (!trim(line).empty() && trim(line) != "<none>")
      add_described_line(section, printable(replace_all(trim(line), "\t", " ")), described);
  }
  if (node.status().allocatable().empty())
    return failure("its section Allocatable is empty, or has lost its indentation");
  HEADROOM_TRY(Node::parse(node));
  return described;
}

}  // namespace headroom
