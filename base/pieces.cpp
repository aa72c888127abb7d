#include "base/pieces.h"

#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace headroom {

Pieces pieces_of(std::string_view text) {
  return [text]() mutable -> Result<std::string_view> { return std::exchange(text, {}); };
}

Result<std::string> read_whole(const Pieces& pieces, std::size_t most) {
  for (std::string text; text.size() <= most;) {
    const auto piece = pieces();
    if (!piece) return piece.error();
    if (piece->empty()) return text;
    text += *piece;
  }
  return failure("it is larger than the limit of {}", format_bytes(static_cast<std::int64_t>(most)));
}

PeekedPieces::PeekedPieces(Pieces source) : source_(std::move(source)) {
  while (status_ && !whole_ && std::ssize(head_) <= kMiB) {
    std::string_view piece;
    status_ = source_().to(piece);
    head_ += piece;
    whole_ = status_ && piece.empty();
  }
  if (whole_) head_ = normalize_text(std::move(head_));
}

Result<std::string_view> PeekedPieces::operator()() {
  HEADROOM_TRY(status_);
  if (!std::exchange(head_given_, true)) return std::string_view(head_);
  return whole_ ? std::string_view() : source_();
}

}  // namespace headroom
