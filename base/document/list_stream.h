// Cuts a Kubernetes list into its items as its JSON arrives, so that no list is ever held or parsed whole.
#pragma once

#include <functional>
#include <string>

#include "base/document/json.h"

namespace headroom {

class ListStream {
 public:
  using Visitor = std::function<Status(const Json& value)>;

  // `on_rest` gets each top-level value once it has ended, with its items left out.
  ListStream(Visitor on_item, Visitor on_rest) : on_item_(std::move(on_item)), on_rest_(std::move(on_rest)) {}

  Status feed(std::string_view piece);
  // Fails if the text ended inside a value.
  Status finish() const;
  // Of the list whose items are being visited. Absent where it comes after them, and empty for a bare array.
  const std::optional<std::string>& kind() const { return kind_; }

 private:
  Status at_bracket(char bracket, std::string_view& unsaved, std::size_t size);

  Visitor on_item_;
  Visitor on_rest_;
  std::string rest_;
  std::string item_;  // the start of one that began in an earlier piece
  std::optional<std::string> kind_;
  int depth_ = 0;
  int item_depth_ = 0;
  bool in_items_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace headroom
