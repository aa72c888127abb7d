// JSON and YAML documents, and their way into and out of protobuf messages.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace google::protobuf {
class Message;
}

namespace headroom {

inline constexpr int kMaxNesting = 100;

// A value in a parsed document, which it keeps alive. A missing value reads as null.
class Json {
 public:
  enum class UnknownKeys { kIgnore, kRefuse };

  // A value of two bytes can take a hundred once it is read, so their number has a limit.
  static Result<Json> parse(std::string_view json, std::size_t most_values = 4'000'000);
  // JSON, or YAML with any number of documents. Empty documents are left out.
  static Result<std::vector<Json>> parse_documents(std::string_view text);
  // Fails unless the text is exactly one document.
  static Result<Json> parse_document(std::string_view text);

  bool is_null() const { return value_ == nullptr; }
  bool is_object() const;
  bool is_array() const;
  bool is_string() const;
  Json operator[](std::string_view key) const;
  // Of a list or an object. Reading either takes some 100 bytes for each entry.
  std::size_t size() const;
  std::vector<Json> items() const;
  // Null members included.
  std::vector<std::pair<std::string, Json>> members() const;
  // A key that it spells out twice.
  std::optional<std::string> repeated_key() const;
  // A scalar as text; empty for anything else.
  std::string text() const;
  // The views point into the document. `view` is empty for anything but a string, and `strings` is absent for anything
  // but a list of strings.
  std::string_view view() const;
  std::optional<std::vector<std::string_view>> strings() const;
  std::string minified() const;

  // Merges into `message` as a JSON merge patch would: maps merge by key, lists are replaced, null deletes.
  // Numbers and strings stand for each other. An error names the path to the value, but never a value.
  // A value of three bytes can take a hundred as a message, so `most_values` bounds what strangers send.
  Status decode(google::protobuf::Message& message, UnknownKeys unknown = UnknownKeys::kIgnore,
                std::size_t most_values = SIZE_MAX) const;

  struct Value;

 private:
  std::shared_ptr<const Value> value_;
};

// Parses one JSON or YAML document into `message`.
Status decode_document(std::string_view text, google::protobuf::Message& message,
                       Json::UnknownKeys unknown = Json::UnknownKeys::kIgnore);

enum class JsonStyle {
  kCompact,     // one line; plain zeroes and empty lists are left out
  kAnswerLine,  // one line; known zeroes and empty lists are printed
  kAnswer,      // indented; known zeroes and empty lists are printed
};

std::string to_json(const google::protobuf::Message& message, JsonStyle style);

}  // namespace headroom
