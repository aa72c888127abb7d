#include "base/document/decode.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <limits>

#include "base/text.h"

namespace headroom {
namespace {

namespace pb = google::protobuf;
using Element = simdjson::dom::element;
using Field = pb::FieldDescriptor;

// An error's message grows from the inside out: ": must be a list", then ".containers: must…", then
// ".spec.containers…".
Error must_be(std::string_view what) { return failure(": must be {}", what); }
Error under(std::string_view step, const Status& inner) { return failure("{}{}", step, inner.error().message); }

const Field* find_field(const pb::Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->json_name() == key || type.field(i)->name() == key) return type.field(i);
  }
  return nullptr;
}

template <class Integer>
std::optional<Integer> whole_number(const std::string& text) {
  auto value = parse_int(text);
  if (const auto real = parse_double(text); !value && real && std::trunc(*real) == *real && std::abs(*real) < 9e18) {
    value = static_cast<std::int64_t>(*real);
  }
  if (!value || !std::in_range<Integer>(*value)) return std::nullopt;
  return static_cast<Integer>(*value);
}

std::optional<bool> yaml_bool(const std::string& text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

class Decoder {
 public:
  Decoder(bool strict, std::size_t most_values) : strict_(strict), values_left_(most_values) {}

  Status object(Element value, pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    if (type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP) {
      auto* instant = pb::DynamicCastToGenerated<pb::Timestamp>(&message);
      const bool parsed = pb::util::TimeUtil::FromString(scalar_text(value).value_or(""), instant);
      const bool in_range = instant->seconds() >= 0 && instant->seconds() <= pb::util::TimeUtil::kTimestampMaxSeconds;
      return parsed && in_range ? Status() : must_be("an RFC 3339 time");
    }
    return members(value, [&](std::string_view key, Element inner) -> Status {
      if (const Field* field = find_field(type, key)) return member(inner, message, *field);
      return strict_ ? failure(": unknown key") : Status();
    });
  }

 private:
  template <class Visit>
  static Status members(Element value, Visit visit) {
    if (!value.is_object()) return must_be("a mapping of keys to values");
    Status status;
    for_each_member(value, [&](std::string_view key, Element inner) {
      if (!status) return;
      if (const Status one = visit(key, inner); !one) status = under("." + printable(shorten(key, 80)), one);
    });
    return status;
  }

  Status member(Element value, pb::Message& message, const Field& field) {
    if (value.is_null() || (field.is_repeated() && !field.is_map())) {
      message.GetReflection()->ClearField(&message, &field);
    }
    if (value.is_null()) return {};
    if (field.is_map()) return map(value, message, field);
    if (!field.is_repeated()) return single(value, message, field);
    if (!value.is_array()) return must_be("a list");
    int index = 0;
    for (const Element item : simdjson::dom::array(value)) {
      const Status one = item.is_null() ? Status() : single(item, message, field);
      if (!one) return under(fmt::format("[{}]", index), one);
      ++index;
    }
    return {};
  }

  // Reflection shows a map as a list of entries, so one from an earlier merge must be found and removed.
  Status map(Element value, pb::Message& message, const Field& field) {
    const pb::Reflection& reflection = *message.GetReflection();
    const Field* key_field = field.message_type()->map_key();
    int earlier = reflection.FieldSize(message, &field);
    return members(value, [&](std::string_view key, Element inner) -> Status {
      for (int i = earlier - 1; i >= 0; --i) {
        const pb::Message& entry = reflection.GetRepeatedMessage(message, &field, i);
        if (entry.GetReflection()->GetString(entry, key_field) != key) continue;
        reflection.SwapElements(&message, &field, i, --earlier);
        reflection.SwapElements(&message, &field, earlier, reflection.FieldSize(message, &field) - 1);
        reflection.RemoveLast(&message, &field);
      }
      if (inner.is_null()) return {};
      pb::Message& entry = *reflection.AddMessage(&message, &field);
      entry.GetReflection()->SetString(&entry, key_field, std::string(key));
      return single(inner, entry, *field.message_type()->map_value());
    });
  }

  // Sets a singular field, or adds to a repeated one.
  Status single(Element value, pb::Message& message, const Field& field) {
    using R = pb::Reflection;
    if (values_left_-- == 0) return failure(": the object has more values than the limit");
    const R& reflection = *message.GetReflection();
    if (field.cpp_type() == Field::CPPTYPE_MESSAGE) {
      return object(value, field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                               : *reflection.MutableMessage(&message, &field));
    }
    auto text = scalar_text(value);
    if (!text) return must_be("a single value");
    const auto store = [&](auto parsed, auto set, auto add, std::string_view expected) -> Status {
      if (!parsed) return must_be(expected);
      (reflection.*(field.is_repeated() ? add : set))(&message, &field, *std::move(parsed));
      return {};
    };
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT32:
        return store(whole_number<std::int32_t>(*text), &R::SetInt32, &R::AddInt32, "a whole number");
      case Field::CPPTYPE_UINT32:
        return store(whole_number<std::uint32_t>(*text), &R::SetUInt32, &R::AddUInt32, "a whole number");
      case Field::CPPTYPE_INT64:
        return store(whole_number<std::int64_t>(*text), &R::SetInt64, &R::AddInt64, "a whole number");
      case Field::CPPTYPE_DOUBLE:
        return store(parse_double(*text), &R::SetDouble, &R::AddDouble, "a number");
      case Field::CPPTYPE_BOOL:
        return store(yaml_bool(*text), &R::SetBool, &R::AddBool, "true or false");
      case Field::CPPTYPE_ENUM: {
        const auto* known = field.enum_type()->FindValueByName(*text);
        if (known == nullptr && !strict_) return {};  // a later release's value
        return store(known ? std::optional(known) : std::nullopt, &R::SetEnum, &R::AddEnum, "a known name");
      }
      default:
        if (std::string bytes; field.type() == Field::TYPE_BYTES) {
          return store(absl::Base64Unescape(*text, &bytes) ? std::optional(bytes) : std::nullopt, &R::SetString,
                       &R::AddString, "base64");
        }
        return store(std::move(text), &R::SetString, &R::AddString, "text");
    }
  }

  bool strict_;
  std::size_t values_left_;
};

}  // namespace

void for_each_member(Element object, const std::function<void(std::string_view, Element)>& visit) {
  constexpr std::string_view kMergeKey = "<<";
  if (object.is_array()) {  // a list of mappings to merge, of which the first wins
    std::vector<Element> merged;
    for (const Element each : simdjson::dom::array(object)) merged.push_back(each);
    for (; !merged.empty(); merged.pop_back()) for_each_member(merged.back(), visit);
  }
  if (!object.is_object()) return;
  if (Element merged; object[kMergeKey].get(merged) == simdjson::SUCCESS) for_each_member(merged, visit);
  for (const auto& [key, inner] : simdjson::dom::object(object)) {
    if (key != kMergeKey) visit(key, inner);
  }
}

std::optional<std::string> scalar_text(Element value) {
  if (value.is_string()) return std::string(std::string_view(value));
  if (value.is_object() || value.is_array()) return std::nullopt;
  if (value.is_int64()) return std::to_string(static_cast<std::int64_t>(value));
  if (value.type() == simdjson::dom::element_type::DOUBLE) return fmt::format("{}", static_cast<double>(value));
  return simdjson::minify(value);
}

Status decode_element(Element value, pb::Message& message, bool refuse_unknown_keys, std::size_t most_values) {
  const Status status = Decoder(refuse_unknown_keys, most_values).object(value, message);
  if (status) return {};
  const std::string& path = status.error().message;
  return path.starts_with('.') ? Error{path.substr(1)} : failure("the document{}", path.substr(1));
}

}  // namespace headroom
