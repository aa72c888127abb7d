#include "base/document/json.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <set>

#include "base/document/decode.h"
#include "base/document/yaml_to_json.h"
#include "base/text.h"

namespace headroom {

struct Json::Value {
  std::shared_ptr<const simdjson::dom::document> document;
  simdjson::dom::element element;

  std::shared_ptr<const Value> at(simdjson::dom::element inner) const {
    return inner.is_null() ? nullptr : std::make_shared<const Value>(Value{document, inner});
  }
};

Result<Json> Json::parse(std::string_view json, std::size_t most_values) {
  if (json.empty()) return failure("it is empty");  // its pointer may be null, which the parser would copy from
  if (json.size() > 2 * most_values && std::cmp_greater(std::ranges::count(json, ','), most_values))
    return failure("it has more than the limit of {} values", most_values);
  // A list is many small objects, and buffers of their own would cost more than parsing them.
  constexpr std::size_t kSmall = 16 << 10;
  thread_local simdjson::dom::parser kept_parser;
  simdjson::dom::parser own_parser;
  simdjson::dom::parser& parser = json.size() <= kSmall ? kept_parser : own_parser;
  auto document = std::make_shared<simdjson::dom::document>();
  simdjson::dom::element root;
  auto error = parser.capacity() < json.size() ? parser.allocate(std::max(json.size(), kSmall), kMaxNesting + 1)
                                               : simdjson::SUCCESS;
  if (error == simdjson::SUCCESS) error = parser.parse_into_document(*document, json.data(), json.size()).get(root);
  if (error == simdjson::DEPTH_ERROR) return nested_too_deeply();
  if (error != simdjson::SUCCESS) return failure("not JSON: {}", simdjson::error_message(error));
  Json parsed;
  parsed.value_ = Value{document, root}.at(root);
  return parsed;
}

Result<std::vector<Json>> Json::parse_documents(std::string_view text) {
  const std::string_view body = trim(text);
  if (body.starts_with('{') || body.starts_with('[')) {
    // YAML's flow style looks alike, and its parser says where a fault is.
    if (auto json = parse(body)) return std::vector{*std::move(json)};
  }
  constexpr std::size_t kMostDocuments = 10'000;
  std::vector<Json> documents;
  std::string json;
  PeekedPieces yaml(pieces_of(text));
  HEADROOM_TRY(yaml_to_json(yaml, [&](std::string_view piece, bool ends_document) -> Status {
    json += piece;
    if (!ends_document) return {};
    if (documents.size() == kMostDocuments) return failure("it holds more than {} documents", kMostDocuments);
    return parse(std::exchange(json, {})).to(documents.emplace_back());
  }));
  return documents;
}

Result<Json> Json::parse_document(std::string_view text) {
  const auto documents = parse_documents(text);
  if (!documents) return documents.error();
  if (documents->empty()) return failure("it is empty");
  if (documents->size() > 1) return failure("it holds {} documents, not one", documents->size());
  return documents->front();
}

bool Json::is_object() const { return value_ && value_->element.is_object(); }
bool Json::is_array() const { return value_ && value_->element.is_array(); }
bool Json::is_string() const { return value_ && value_->element.is_string(); }

Json Json::operator[](std::string_view key) const {
  Json found;
  if (!is_object()) return found;
  for_each_member(value_->element, [&](std::string_view name, simdjson::dom::element inner) {
    if (name == key) found.value_ = value_->at(inner);
  });
  return found;
}

std::size_t Json::size() const {
  if (is_array()) return simdjson::dom::array(value_->element).size();
  return is_object() ? simdjson::dom::object(value_->element).size() : 0;
}

std::vector<Json> Json::items() const {
  std::vector<Json> all;
  if (!is_array()) return all;
  for (const simdjson::dom::element inner : simdjson::dom::array(value_->element)) {
    all.emplace_back().value_ = value_->at(inner);
  }
  return all;
}

std::vector<std::pair<std::string, Json>> Json::members() const {
  std::vector<std::pair<std::string, Json>> all;
  if (!is_object()) return all;
  for_each_member(value_->element, [&](std::string_view name, simdjson::dom::element inner) {
    all.emplace_back(name, Json()).second.value_ = value_->at(inner);
  });
  return all;
}

std::optional<std::string> Json::repeated_key() const {
  if (!is_object()) return std::nullopt;
  std::set<std::string_view> keys;
  for (const auto& [key, inner] : simdjson::dom::object(value_->element)) {
    if (!keys.insert(key).second) return std::string(key);
  }
  return std::nullopt;
}

std::string Json::text() const { return value_ ? scalar_text(value_->element).value_or("") : ""; }

std::string_view Json::view() const { return is_string() ? value_->element.get_string().value_unsafe() : ""; }

std::optional<std::vector<std::string_view>> Json::strings() const {
  if (!is_array()) return std::nullopt;
  std::vector<std::string_view> all;
  for (const simdjson::dom::element inner : simdjson::dom::array(value_->element)) {
    if (inner.get(all.emplace_back()) != simdjson::SUCCESS) return std::nullopt;
  }
  return all;
}

std::string Json::minified() const { return value_ ? simdjson::minify(value_->element) : "null"; }

Status Json::decode(google::protobuf::Message& message, UnknownKeys unknown, std::size_t most_values) const {
  return value_ ? decode_element(value_->element, message, unknown == UnknownKeys::kRefuse, most_values) : Status();
}

Status decode_document(std::string_view text, google::protobuf::Message& message, Json::UnknownKeys unknown) {
  const auto document = Json::parse_document(text);
  if (!document) return document.error();
  return document->decode(message, unknown);
}

std::string to_json(const google::protobuf::Message& message, JsonStyle style) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = style == JsonStyle::kAnswer;
  options.always_print_primitive_fields = style != JsonStyle::kCompact;
  std::string json;
  // Only an instant outside the years 1 to 9999 could fail, and none can be decoded or made.
  if (!google::protobuf::util::MessageToJsonString(message, &json, options).ok()) std::abort();
  return json;
}

}  // namespace headroom
