#include "kube/schema.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace headroom {
namespace {

// A line for each type: its name, and then each field with its type. tools/pod-schema writes it.
constexpr std::string_view kSchemaText =
#include "kube/schema.inc"
    ;

using SchemaFields = std::map<std::string_view, std::string_view>;

const std::map<std::string_view, SchemaFields>& schema_types() {
  static const auto kTypes = [] {
    std::map<std::string_view, SchemaFields> types;
    SchemaFields* current = nullptr;
    for (const std::string_view word : split_whitespace(kSchemaText)) {
      if (contains(word, ":")) {
        current->insert(split_once(word, ':'));
      } else {
        current = &types[word];
      }
    }
    return types;
  }();
  return kTypes;
}

// Empty if it looks like no slip.
std::string slip_in(const std::string& key, const SchemaFields& fields) {
  std::vector<std::string_view> names;
  for (const auto& [name, type] : fields) names.push_back(name);
  if (const std::string_view meant = likely_spelling(key, names); !meant.empty())
    return fmt::format("; did you mean {}?", meant);
  if (key == "requests" || key == "limits") return "; it belongs under resources";
  if (key == "cpu" || key == "memory" || key == "ephemeral-storage" || key.starts_with("hugepages-") ||
      contains(key, "/")) {
    return "; it belongs under resources.requests or resources.limits";
  }
  return "";
}

bool has_scalar_type(const Json& value, std::string_view type) {
  if (value.is_object() || value.is_array()) return false;
  const std::string text = value.text();
  const bool is_switch = !value.is_string() && (text == "true" || text == "false");
  if (type == "string") return value.is_string();
  // YAML has more spellings of both than JSON, such as `yes` and 0644, and those arrive as text.
  if (type == "bool")
    return is_switch ||
           (text != "true" && text != "false" &&
            std::set<std::string>{"true", "false", "yes", "no", "on", "off", "y", "n"}.contains(lower(text)));
  if (type == "int32")
    return value.is_string() ? text.size() > 1 && text.starts_with('0') : parse_int(text).has_value();
  if (type == "int64") return parse_int(text).has_value();  // protobuf's JSON quotes these
  return !is_switch;
}

class SchemaCheck {
 public:
  // Only a stored object has `newer` fields.
  explicit SchemaCheck(std::vector<std::string>* newer) : newer_(newer) {}

  Status check(const Json& value, std::string_view type, const std::string& path) const {
    if (value.is_null() || type == "any") return {};
    if (type.starts_with("[]")) {
      if (!value.is_array()) return failure("{}: must be a list", path);
      for (int index = 0; const Json& item : value.items())
        HEADROOM_TRY(check(item, type.substr(2), fmt::format("{}[{}]", path, index++)));
      return {};
    }
    const auto known = schema_types().find(type);
    if (known == schema_types().end() && !type.starts_with("{}")) {
      const char* expected = type == "string"   ? "text; put it in quotes"
                             : type == "bool"   ? "true or false"
                             : type == "amount" ? "a single value"
                                                : "a whole number";
      return has_scalar_type(value, type) ? Status() : failure("{}: must be {}", path, expected);
    }
    if (!value.is_object()) return failure("{}: must be a mapping of keys to values", path);
    if (const auto twice = value.repeated_key())
      return failure("{}: the key {} comes twice", path.empty() ? "the object" : path, in_quotes(*twice));
    for (const auto& [key, inner] : value.members()) {
      const std::string place = fmt::format("{}{}{}", path, path.empty() ? "" : ".", printable(shorten(key, 80)));
      HEADROOM_TRY(known == schema_types().end() ? check_entry(key, inner, type.substr(2), place)
                                                 : check_field(key, inner, known->second, place));
    }
    return {};
  }

 private:
  Status check_entry(const std::string& key, const Json& value, std::string_view type, const std::string& place) const {
    if (value.is_null() && type == "amount")
      return failure("{}: it has no amount{}", place, contains(key, ":") ? "; put a space after the colon" : "");
    return check(value, type, place);
  }

  Status check_field(const std::string& key, const Json& value, const SchemaFields& fields,
                     const std::string& place) const {
    if (const auto field = fields.find(key); field != fields.end()) return check(value, field->second, place);
    const std::string slip = slip_in(key, fields);
    // Beside `spec`, people keep YAML anchors, which change nothing.
    const bool beside_spec = !contains(place, ".") && !schema_types().at("PodSpec").contains(key);
    if (!slip.empty() || (newer_ == nullptr && !beside_spec)) return failure("{}: unknown field{}", place, slip);
    if (!beside_spec) newer_->push_back(place);
    return {};
  }

  std::vector<std::string>* newer_;
};

}  // namespace

Status check_pod_field(std::string_view field, const Json& value, const std::string& path) {
  return SchemaCheck(nullptr).check(value, schema_types().at("PodSpec").at(field), path);
}

SchemaFields schema_fields(std::string_view type) {
  const auto known = schema_types().find(type);
  return known == schema_types().end() ? SchemaFields() : known->second;
}

Status check_schema(const std::string& kind, const Json& object, const Json& pod_template,
                    std::vector<std::string>& newer) {
  const bool stored = !object["metadata"]["uid"].is_null() || !object["metadata"]["resourceVersion"].is_null();
  const SchemaCheck checker(stored ? &newer : nullptr);
  const std::string type = kind.empty() && !object["spec"]["containers"].is_null() ? "Pod" : kind;
  const std::string group(split_once(object["apiVersion"].text(), '/').first);
  const bool built_in = group.empty() || group == "v1" || group == "apps" || group == "batch";
  const auto known = schema_types().find(type);
  if (built_in && known != schema_types().end() && known->second.contains("apiVersion"))
    return checker.check(object, type, "");
  return checker.check(pod_template["spec"], "PodSpec", "template.spec");
}

}  // namespace headroom
