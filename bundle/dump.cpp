#include "bundle/dump.h"

#include <cstring>
#include <utility>

namespace headroom {
namespace {

// A log need not end with a newline, so the mark of its end may stand anywhere in a line.
constexpr std::string_view kLogStart = "\n==== START logs for ";
constexpr std::string_view kLogEnd = "==== END logs for ";

class LogFilter {
 public:
  explicit LogFilter(Pieces text) : text_(std::move(text)) {}

  Result<std::string_view> operator()() {
    for (kept_.clear(); kept_.empty();) {
      std::string_view piece;
      HEADROOM_TRY(text_().to(piece));
      if (piece.empty()) return std::string_view(kept_ = mark_ == kLogStart ? std::exchange(unread_, {}) : "");
      unread_ += piece;
      unread_.erase(0, filter(unread_));
    }
    return std::string_view(kept_);
  }

 private:
  // Gives how much of the text is dealt with. Its last bytes wait, since they may be the start of a mark.
  std::size_t filter(std::string_view text) {
    for (std::size_t done = 0;;) {
      const std::string_view rest = text.substr(done);
      const auto* found = static_cast<const char*>(::memmem(rest.data(), rest.size(), mark_.data(), mark_.size()));
      const std::size_t size = found != nullptr ? static_cast<std::size_t>(found - rest.data())
                                                : rest.size() - std::min(rest.size(), mark_.size() - 1);
      if (mark_ == kLogStart) kept_ += rest.substr(0, size);
      done += size;
      if (found == nullptr) return done;
      mark_ = mark_ == kLogStart ? kLogEnd : mark_ == kLogEnd ? "\n" : kLogStart;
    }
  }

  Pieces text_;
  std::string unread_;
  std::string kept_;
  std::string_view mark_ = kLogStart;  // the next to look for
};

}  // namespace

Pieces without_logs(Pieces text) { return LogFilter(std::move(text)); }

}  // namespace headroom
