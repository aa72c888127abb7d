#include "model/selectors.h"

#include <algorithm>

#include "base/text.h"

namespace headroom {
namespace {

using Requirements = google::protobuf::RepeatedPtrField<v1::Requirement>;

bool all_hold(const Requirements& requirements, const StringMap& labels) {
  return std::all_of(requirements.begin(), requirements.end(), [&](const v1::Requirement& each) {
    const auto found = labels.find(each.key());
    return requirement_holds(each.operator_(), each.values(), found == labels.end() ? nullptr : &found->second);
  });
}

bool compares(std::string_view op, std::string_view value, std::string_view limit) {
  const auto have = parse_int(value);
  const auto bound = parse_int(limit);
  return have && bound && ((op == "Gt" && *have > *bound) || (op == "Lt" && *have < *bound));
}

std::optional<v1::Requirement> parse_requirement(std::string_view text) {
  v1::Requirement requirement;
  const auto made = [&](std::string_view key, const char* op) {
    key = trim(key);
    requirement.set_key(std::string(key));
    requirement.set_operator_(op);
    return key.empty() || key.find_first_of(" !=()<>") != std::string_view::npos ? std::nullopt
                                                                                 : std::optional(requirement);
  };
  if (const auto [head, list] = split_once(text, '('); list.ends_with(')')) {
    const auto parts = split_whitespace(head);
    if (parts.size() != 2 || (parts[1] != "in" && parts[1] != "notin")) return std::nullopt;
    for (const auto value : split(list.substr(0, list.size() - 1), ','))
      requirement.add_values(std::string(trim(value)));
    return made(parts[0], parts[1] == "in" ? "In" : "NotIn");
  }
  if (const auto at = text.find_first_of("<>"); at != std::string_view::npos) {
    requirement.add_values(std::string(trim(text.substr(at + 1))));
    return parse_int(requirement.values(0)) ? made(text.substr(0, at), text[at] == '>' ? "Gt" : "Lt") : std::nullopt;
  }
  if (!contains(text, "=")) return text.starts_with('!') ? made(text.substr(1), "DoesNotExist") : made(text, "Exists");
  const auto [key, value] = split_once(text, '=');
  requirement.add_values(std::string(trim(value.starts_with('=') ? value.substr(1) : value)));
  return key.ends_with('!') ? made(key.substr(0, key.size() - 1), "NotIn") : made(key, "In");
}

}  // namespace

bool requirement_holds(std::string_view op, const google::protobuf::RepeatedPtrField<std::string>& values,
                       const std::string* value) {
  const bool listed = value != nullptr && std::find(values.begin(), values.end(), *value) != values.end();
  if (op == "In") return listed;
  if (op == "NotIn") return !listed;
  if (op == "Exists") return value != nullptr;
  if (op == "DoesNotExist") return value == nullptr;
  return value != nullptr && values.size() == 1 && compares(op, *value, values[0]);
}

bool has_all_labels(const StringMap& wanted, const StringMap& labels) {
  return std::all_of(wanted.begin(), wanted.end(), [&](const auto& entry) {
    const auto found = labels.find(entry.first);
    return found != labels.end() && found->second == entry.second;
  });
}

bool selects(const v1::LabelSelector& selector, const StringMap& labels) {
  return has_all_labels(selector.match_labels(), labels) && all_hold(selector.match_expressions(), labels);
}

Result<v1::LabelSelector> parse_selector(std::string_view text) {
  v1::LabelSelector selector;
  while (!trim(text).empty()) {
    const auto open = text.find('(');
    const auto end = text.find(',', open < text.find(',') ? text.find(')') : 0);
    auto requirement = parse_requirement(trim(text.substr(0, end)));
    if (!requirement) return failure("{} is not a label selector", in_quotes(text.substr(0, end)));
    *selector.add_match_expressions() = *std::move(requirement);
    text = end == std::string_view::npos ? "" : text.substr(end + 1);
  }
  return selector;
}

bool selects_node(const v1::Affinity::NodeSelector& selector, const v1::Node& node) {
  return std::ranges::any_of(selector.node_selector_terms(), [&](const v1::Affinity::NodeTerm& term) {
    const auto holds_of_name = [&](const v1::Requirement& each) {
      return requirement_holds(each.operator_(), each.values(),
                               each.key() == "metadata.name" ? &node.metadata().name() : nullptr);
    };
    const bool empty = term.match_expressions().empty() && term.match_fields().empty();
    return !empty && all_hold(term.match_expressions(), node.metadata().labels()) &&
           std::ranges::all_of(term.match_fields(), holds_of_name);
  });
}

bool matches_node(const v1::Pod& pod, const v1::Node& node) {
  const v1::Affinity::Nodes& affinity = pod.spec().affinity().node_affinity();
  return has_all_labels(pod.spec().node_selector(), node.metadata().labels()) &&
         (!affinity.has_required_during_scheduling_ignored_during_execution() ||
          selects_node(affinity.required_during_scheduling_ignored_during_execution(), node));
}

std::vector<FailedTerm> failed_terms(const v1::Affinity::NodeSelector& selector, const v1::Node& node) {
  std::optional<std::vector<FailedTerm>> nearest;
  for (int term = 0; term < selector.node_selector_terms_size(); ++term) {
    const v1::Affinity::NodeTerm& rules = selector.node_selector_terms(term);
    std::vector<FailedTerm> failed;
    for (int index = 0; index < rules.match_expressions_size(); ++index) {
      const v1::Requirement& rule = rules.match_expressions(index);
      const auto label = node.metadata().labels().find(rule.key());
      const std::string* value = label == node.metadata().labels().end() ? nullptr : &label->second;
      if (!requirement_holds(rule.operator_(), rule.values(), value)) failed.push_back({rule, value, term, index});
    }
    for (const v1::Requirement& rule : rules.match_fields()) {
      if (!requirement_holds(rule.operator_(), rule.values(), &node.metadata().name()))
        failed.push_back({rule, &node.metadata().name(), term, std::nullopt});
    }
    if (!nearest || failed.size() < nearest->size()) nearest = std::move(failed);
  }
  return nearest.value_or(std::vector<FailedTerm>());
}

std::vector<FailedTerm> failed_terms(const v1::Pod& pod, const v1::Node& node) {
  std::vector<FailedTerm> failed;
  for (const auto& [key, wanted] : sorted(pod.spec().node_selector())) {
    const auto label = node.metadata().labels().find(key);
    const std::string* value = label == node.metadata().labels().end() ? nullptr : &label->second;
    if (value != nullptr && *value == wanted) continue;
    v1::Requirement& rule = failed.emplace_back(FailedTerm{.found = value}).wanted;
    rule.set_key(key);
    rule.set_operator_("In");
    rule.add_values(wanted);
  }
  const auto& required = pod.spec().affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  std::ranges::move(failed_terms(required, node), std::back_inserter(failed));
  return failed;
}

std::string describe_requirement(const v1::Requirement& rule) {
  const std::string values = join_some({rule.values().begin(), rule.values().end()}, 5);
  const std::string& op = rule.operator_();
  if (op == "Exists" || op == "DoesNotExist") return (op == "Exists" ? "" : "!") + rule.key();
  if (op == "Gt" || op == "Lt") return rule.key() + (op == "Gt" ? ">" : "<") + values;
  if (rule.values_size() == 1) return rule.key() + (op == "In" ? "=" : "!=") + values;
  return fmt::format("{} {} ({})", rule.key(), lower(op), values);
}

std::string describe_selector(const v1::LabelSelector& selector) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : sorted(selector.match_labels())) terms.push_back(fmt::format("{}={}", key, value));
  for (const v1::Requirement& each : selector.match_expressions()) terms.push_back(describe_requirement(each));
  return terms.empty() ? "any labels" : join(terms, ",");
}

std::string FailedTerm::describe(std::string_view set_by) const {
  return fmt::format("{} wants {}, and the node has {}.", set_by, describe_requirement(wanted),
                     found == nullptr ? "no such label" : fmt::format("{}={}", wanted.key(), *found));
}

std::string describe_taint(const v1::Taint& taint) {
  return fmt::format("{}{}{}:{}", taint.key(), taint.value().empty() ? "" : "=", taint.value(), taint.effect());
}

bool tolerates(const v1::Pod& pod, const v1::Taint& taint) {
  return std::ranges::any_of(pod.spec().tolerations(), [&](const v1::Toleration& each) {
    const std::string& op = each.operator_();
    return (each.effect().empty() || each.effect() == taint.effect()) &&
           (each.key().empty() || each.key() == taint.key()) &&
           (op == "Gt" || op == "Lt" ? compares(op, taint.value(), each.value())
                                     : op == "Exists" || each.value() == taint.value());
  });
}

bool tolerates_memory_pressure(const v1::Pod& pod) {
  v1::Taint taint;
  taint.set_key("node.kubernetes.io/memory-pressure");
  taint.set_effect("NoSchedule");
  return tolerates(pod, taint);
}

bool keeps_away(const v1::Taint& taint, const v1::Pod& pod) {
  return taint.effect() != "PreferNoSchedule" && !tolerates(pod, taint);
}

bool tolerates_cordon(const v1::Pod& pod) {
  v1::Taint cordon;
  cordon.set_key(kCordonTaint);
  cordon.set_effect("NoSchedule");
  return tolerates(pod, cordon);
}

const v1::Taint* untolerated_taint(const v1::Pod& pod, const v1::Node& node) {
  for (const v1::Taint& taint : node.spec().taints()) {
    if (keeps_away(taint, pod)) return &taint;
  }
  return nullptr;
}

}  // namespace headroom
