#include "cli/page.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "base/text.h"

namespace headroom {
namespace {

std::size_t columns_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

// At least one line. A longer word has a line to itself.
std::vector<std::string> wrap_words(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines(1);
  for (const std::string_view word : words(text)) {
    if (!lines.back().empty() && columns_of(lines.back()) + 1 + columns_of(word) > columns) lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
  }
  return lines;
}

}  // namespace

Span::Span(std::string_view content, Ink colour) : text(printable(content)), ink(colour) {}

Terminal Terminal::of_stdout() {
  Terminal terminal;
  if (::isatty(STDOUT_FILENO) != 1) return terminal;
  const char* no_colour = std::getenv("NO_COLOR");
  const char* kind = std::getenv("TERM");
  terminal.colour = (no_colour == nullptr || *no_colour == 0) && (kind == nullptr || std::string_view(kind) != "dumb");
  if (winsize size{}; ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    terminal.width = std::clamp<std::size_t>(size.ws_col, 60, 120);
  return terminal;
}

void Page::line(const Row& spans) {
  constexpr std::array kCodes{"", "1", "2", "1;31", "33", "32", "34"};
  for (const Span& span : spans) {
    const bool inked = terminal_.colour && span.ink != Ink::kPlain && !span.text.empty();
    text_ += inked ? std::string("\x1b[") + kCodes[static_cast<std::size_t>(span.ink)] + "m" + span.text + "\x1b[0m"
                   : span.text;
  }
  while (text_.ends_with(' ')) text_.pop_back();
  text_ += '\n';
}

void Page::heading(const Row& spans) {
  if (!text_.empty()) text_ += '\n';
  line(spans);
}

void Page::paragraph(const Span& label, const Span& body) {
  const std::size_t indent = columns_of(label.text);
  Span lead = label;
  for (const std::string& piece : wrap_words(body.text, width() - std::min(indent, width())))
    line({std::exchange(lead, Span(std::string(indent, ' '))), {piece, body.ink}});
}

void Page::command(std::string_view text) {
  const std::vector<std::string> pieces = wrap_words(text, width() - 6);
  for (const std::string& piece : pieces)
    line({&piece == &pieces.front() ? "  " : "    ", piece, &piece == &pieces.back() ? "" : " \\"});
}

void Page::table(std::string_view alignment, const std::vector<Row>& rows, std::size_t indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), columns_of(row[i].text));
  }
  const std::size_t last = widths.size() - 1;
  const std::size_t last_start = std::accumulate(widths.begin(), widths.end() - 1, indent + 2 * last);
  for (const Row& row : rows) {
    Row spans{std::string(indent, ' ')};
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Ink ink = &row == &rows.front() ? Ink::kDim : row[i].ink;
      const std::size_t slack = widths[i] - columns_of(row[i].text);
      if (i == last && alignment[i] == '<' && last_start + columns_of(row[i].text) > width()) {
        // Where its words do not fit its column, the cell goes under the row.
        std::vector<std::string> pieces = wrap_words(row[i].text, width() - std::min(last_start, width()));
        const bool below =
            std::ranges::any_of(pieces, [&](const auto& each) { return last_start + columns_of(each) > width(); });
        const std::size_t start = below ? indent + 4 : last_start;
        if (below) pieces = wrap_words(row[i].text, width() - start);
        for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
          if (piece > 0 || below) line(std::exchange(spans, Row{std::string(start, ' ')}));
          spans.emplace_back(pieces[piece], ink);
        }
        continue;
      }
      spans.emplace_back(std::string(alignment[i] == '>' ? slack : 0, ' '));
      spans.emplace_back(row[i].text, ink);
      spans.emplace_back(std::string(alignment[i] == '>' ? 2 : slack + 2, ' '));
    }
    line(spans);
  }
}

std::string repeat(std::string_view piece, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += piece;
  return text;
}

}  // namespace headroom
