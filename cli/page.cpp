#include "cli/page.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <span>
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
  for (const std::string_view word : split_whitespace(text)) {
    if (!lines.back().empty() && columns_of(lines.back()) + 1 + columns_of(word) > columns) lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
  }
  return lines;
}

// The widest column of names gives way until the rest fit. Of a last column of text, only the heading has to.
std::vector<std::size_t> column_widths(std::string_view alignment, const std::vector<Row>& rows, std::size_t room) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), columns_of(row[i].text));
  }
  const std::size_t last = widths.size() - 1;
  const std::size_t needed = std::accumulate(widths.begin(), widths.end() - 1, 2 * last) +
                             (alignment[last] == '<' ? columns_of(rows.front().back().text) : widths[last]);
  const auto widest = std::max_element(widths.begin(), widths.end() - 1);
  constexpr std::size_t kNarrowest = 12;
  if (needed > room && *widest > kNarrowest) *widest -= std::min(needed - room, *widest - kNarrowest);
  return widths;
}

}  // namespace

Span::Span(std::string_view content, Ink colour) : text(printable(content)), ink(colour) {}

Terminal Terminal::of_stdout() {
  Terminal terminal;
  if (::isatty(STDOUT_FILENO) != 1) return terminal;
  const char* no_colour = std::getenv("NO_COLOR");
  const char* kind = std::getenv("TERM");
  terminal.colour = (no_colour == nullptr || *no_colour == 0) && (kind == nullptr || std::string_view(kind) != "dumb");
  if (winsize size{}; ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.width = std::clamp<std::size_t>(size.ws_col, 60, 120);
    terminal.height = size.ws_row;
  }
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

void Page::command(std::string_view text, std::size_t indent) {
  std::vector<std::string> words(1);
  for (bool quoted = false; const char letter : text) {
    if (letter == '\'' && (quoted || !words.back().ends_with('\\'))) quoted = !quoted;
    if (letter == ' ' && !quoted) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::string piece = std::string(indent, ' ') + words.front();
  for (const std::string& word : std::span(words).subspan(1)) {
    if (columns_of(piece) + columns_of(word) + 3 > width())
      line({std::exchange(piece, std::string(indent + 1, ' ')), " \\"});
    piece += " " + word;
  }
  line({piece});
}

void Page::table(std::string_view alignment, const std::vector<Row>& rows, std::size_t indent) {
  const std::vector<std::size_t> widths = column_widths(alignment, rows, width() - indent);
  for (const Row& row : rows) {
    Row spans{std::string(indent, ' ')};
    std::size_t start = indent;
    for (std::size_t i = 0; i < row.size(); start += widths[i++] + 2) {
      const Span cell(row[i].text, &row == &rows.front() ? Ink::kDim : row[i].ink);
      const std::size_t length = columns_of(cell.text);
      if (i + 1 == widths.size() && alignment[i] == '<' && start + length > width()) {
        spans = wrap_last_cell(std::move(spans), cell, start, indent);
      } else if (length > widths[i]) {  // the row goes on under a long name
        spans.push_back(cell);
        line(std::exchange(spans, Row{std::string(start + widths[i] + 2, ' ')}));
      } else {
        const std::size_t before = alignment[i] == '>' ? widths[i] - length : 0;
        spans.insert(spans.end(), {std::string(before, ' '), cell, std::string(widths[i] - length - before + 2, ' ')});
      }
    }
    line(spans);
  }
}

// Where its words do not fit its column, the cell goes under the row. Gives the line that is left to print.
Row Page::wrap_last_cell(Row spans, const Span& cell, std::size_t start, std::size_t indent) {
  const bool below = std::ranges::any_of(split_whitespace(cell.text),
                                         [&](std::string_view each) { return start + columns_of(each) > width(); });
  if (below) start = indent + 4;
  bool fresh_line = below;
  for (const std::string& piece : wrap_words(cell.text, width() - start)) {
    if (std::exchange(fresh_line, true)) line(std::exchange(spans, Row{std::string(start, ' ')}));
    spans.emplace_back(piece, cell.ink);
  }
  return spans;
}

std::string repeat(std::string_view piece, std::size_t times) {
  std::string text;
  for (std::size_t i = 0; i < times; ++i) text += piece;
  return text;
}

}  // namespace headroom
