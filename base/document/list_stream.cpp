#include "base/document/list_stream.h"

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

constexpr int kItemDepth = 3;  // the list, its array, the item

bool ends_with_items_key(std::string_view text) {
  text = trim(text);
  return text.ends_with(':') && trim(text.substr(0, text.size() - 1)).ends_with(R"("items")");
}

// The stream looks only at brackets and strings, so this finds any other fault.
Status visit_parsed(std::string_view text, const ListStream::Visitor& visit) {
  const auto json = Json::parse(text);
  return json ? visit(*json) : json.error();
}

}  // namespace

// `unsaved` holds the text that is not yet stored anywhere; its first `size` bytes end with the bracket.
Status ListStream::at_bracket(char bracket, std::string_view& unsaved, std::size_t size) {
  const bool opens = bracket == '{' || bracket == '[';
  const int depth = opens ? ++depth_ : depth_--;
  if (depth > kItemDepth || (depth == kItemDepth && !in_items_)) return {};
  if (depth <= 0) return failure("not JSON: it has a stray {}", bracket);
  const std::string_view before = unsaved.substr(0, size - 1);
  if (in_items_ && opens == (depth == kItemDepth) &&
      (item_.append(before).find_first_not_of(", \t\r\n") != std::string::npos)) {
    return failure("items: it holds something that is no Kubernetes object");
  }
  if (depth == kItemDepth && opens) {
    item_.clear();
    unsaved.remove_prefix(size - 1);
    return {};
  }
  const std::string_view text = unsaved.substr(0, size);
  unsaved.remove_prefix(size);
  if (depth == kItemDepth)
    return item_.empty() ? visit_parsed(text, on_item_) : visit_parsed(std::exchange(item_, {}).append(text), on_item_);
  if (!in_items_) rest_ += before;
  in_items_ = bracket == '[' && depth == 2 && rest_.front() != '[' && ends_with_items_key(rest_);
  rest_ += bracket;
  item_.clear();
  return depth_ == 0 ? visit_parsed(std::exchange(rest_, {}), on_rest_) : Status();
}

Status ListStream::feed(std::string_view piece) {
  std::string_view unsaved = piece;
  for (const char& letter : piece) {
    if (in_string_) {
      in_string_ = escaped_ || letter != '"';
      escaped_ = !escaped_ && letter == '\\';
    } else if (letter == '"') {
      in_string_ = true;
    } else if (letter == '{' || letter == '[' || letter == '}' || letter == ']') {
      HEADROOM_TRY(at_bracket(letter, unsaved, static_cast<std::size_t>(&letter - unsaved.data()) + 1));
    }
  }
  if (depth_ > 0 || !trim(unsaved).empty()) (in_items_ ? item_ : rest_) += unsaved;
  return item_.size() + rest_.size() > kMaxFileBytes ? failure("an object is past the limit of 16 MiB") : Status();
}

Status ListStream::finish() const { return trim(rest_).empty() ? Status() : failure("not JSON: it is cut short"); }

}  // namespace headroom
