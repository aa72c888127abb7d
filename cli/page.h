// Text for a terminal. Every string that goes in is made printable, so names from pods stay text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headroom {

enum class Ink { kPlain, kBold, kDim, kRed, kYellow, kGreen, kBlue };

struct Span {
  Span(std::string_view content, Ink colour = Ink::kPlain);
  Span(const std::string& content, Ink colour = Ink::kPlain) : Span(std::string_view(content), colour) {}
  Span(const char* content, Ink colour = Ink::kPlain) : Span(std::string_view(content), colour) {}

  std::string text;
  Ink ink;
};
using Row = std::vector<Span>;

struct Terminal {
  // Colour only on a terminal, and not with NO_COLOR.
  static Terminal of_stdout();

  bool colour = false;
  std::size_t width = 100;
  std::size_t height = 0;  // zero for a pipe or a file
};

class Page {
 public:
  explicit Page(Terminal terminal) : terminal_(terminal) {}

  std::size_t width() const { return terminal_.width; }
  const std::string& text() const { return text_; }

  void line(const Row& spans);
  // After an empty line.
  void heading(const Row& spans);
  // Wraps at spaces; later lines start under the first word.
  void paragraph(const Span& label, const Span& body);
  // A shell command, continued with backslashes. It breaks only outside quotes.
  void command(std::string_view text, std::size_t indent = 2);
  // `alignment` has a '<' or a '>' for each column. The first row is the heading.
  void table(std::string_view alignment, const std::vector<Row>& rows, std::size_t indent = 2);
  // A heading and one paragraph for each item, or nothing without items.
  template <class Items>
  void list(const char* title, const Items& items, Ink ink = Ink::kPlain) {
    if (!items.empty()) heading({{title, Ink::kBold}});
    for (const std::string& item : items) paragraph("  - ", {item, ink});
  }

 private:
  Row wrap_last_cell(Row spans, const Span& cell, std::size_t start, std::size_t indent);

  Terminal terminal_;
  std::string text_;
};

std::string repeat(std::string_view piece, std::size_t times);

}  // namespace headroom
