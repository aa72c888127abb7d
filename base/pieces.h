// A stream of bytes that need not fit in memory.
#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace headroom {

// Each call gives the next piece, which is valid until the call after it. An empty piece is the end.
using Pieces = std::function<Result<std::string_view>()>;

// `text` must outlive it.
Pieces pieces_of(std::string_view text);
Result<std::string> read_whole(const Pieces& pieces, std::size_t most);

// A stream whose start can be looked at before it is read.
class PeekedPieces {
 public:
  explicit PeekedPieces(Pieces source);

  // About the first MiB. Where that is all of it, it is normalized text.
  const std::string& head() const { return head_; }
  bool is_whole() const { return whole_; }
  // From the start.
  Result<std::string_view> operator()();

 private:
  Pieces source_;
  std::string head_;
  Status status_;
  bool whole_ = false;
  bool head_given_ = false;
};

}  // namespace headroom
