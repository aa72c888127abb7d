#include "base/document/list_stream.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

bool ends_with_items_key(std::string_view text) {
  text = trim(text);
  return text.ends_with(':') && trim(text.substr(0, text.size() - 1)).ends_with(R"("items")");
}

std::optional<std::string> kind_before_items(const std::string& start) {
  const Json kind = Json::parse(start + "[]}").value_or({})["kind"];
  return kind.is_null() ? std::nullopt : std::optional(kind.text());
}

// The stream looks only at brackets and strings, so this finds any other fault.
Status visit_parsed(std::string_view text, const ListStream::Visitor& visit) {
  constexpr std::size_t kMostValues = 500'000;
  const auto json = Json::parse(text, kMostValues);
  return json ? visit(*json) : json.error();
}

}  // namespace

// `unsaved` holds the text that is not yet stored anywhere; its first `size` bytes end with the bracket.
Status ListStream::at_bracket(char bracket, std::string_view& unsaved, std::size_t size) {
  const bool opens = bracket == '{' || bracket == '[';
  const int depth = opens ? ++depth_ : depth_--;
  if (depth == 1 && opens) item_depth_ = bracket == '[' ? 2 : 3;
  if (depth > item_depth_ || (depth == item_depth_ && !in_items_)) return {};
  if (depth <= 0) return failure("not JSON: it has a stray {}", bracket);
  const std::string_view before = unsaved.substr(0, size - 1);
  if (in_items_ && opens == (depth == item_depth_) &&
      (item_.append(before).find_first_not_of(", \t\r\n") != std::string::npos)) {
    return failure("items: it holds something that is no Kubernetes object");
  }
  if (depth == item_depth_ && opens) {
    item_.clear();
    unsaved.remove_prefix(size - 1);
    return {};
  }
  const std::string_view text = unsaved.substr(0, size);
  unsaved.remove_prefix(size);
  if (depth == item_depth_)
    return item_.empty() ? visit_parsed(text, on_item_) : visit_parsed(std::exchange(item_, {}).append(text), on_item_);
  if (!in_items_) rest_ += before;
  if (depth == 1 && opens && trim(rest_) == "---") rest_.clear();
  in_items_ = bracket == '[' && (depth == 1 || ends_with_items_key(rest_));
  if (in_items_) kind_ = depth == 1 ? std::optional<std::string>("") : kind_before_items(rest_);
  rest_ += bracket;
  item_.clear();
  return depth_ == 0 ? visit_parsed(std::exchange(rest_, {}), on_rest_) : Status();
}

Status ListStream::feed(std::string_view piece) {
  std::string_view unsaved = piece;
  // Square brackets differ from curly ones in one bit.
  const auto is_mark = [](char letter) { return letter == '"' || (letter | 0x20) == '{' || (letter | 0x20) == '}'; };
  for (const char* at = piece.begin(); at != piece.end(); ++at) {
    if (in_string_ && std::exchange(escaped_, false)) continue;
    at = in_string_ ? std::find_if(at, piece.end(), [](char letter) { return letter == '"' || letter == '\\'; })
                    : std::find_if(at, piece.end(), is_mark);
    if (at == piece.end()) break;
    if (*at == '\\') {
      escaped_ = true;
    } else if (*at == '"') {
      in_string_ = !in_string_;
    } else {
      HEADROOM_TRY(at_bracket(*at, unsaved, static_cast<std::size_t>(at - unsaved.data()) + 1));
    }
  }
  if (depth_ > 0 || !trim(unsaved).empty()) (in_items_ ? item_ : rest_) += unsaved;
  return item_.size() + rest_.size() > kMaxFileBytes ? failure("an object is past the limit of 16 MiB") : Status();
}

Status ListStream::finish() const {
  return trim(rest_).empty() || trim(rest_) == "---" ? Status() : failure("not JSON: it is cut short");
}

}  // namespace headroom
