#include <cstdio>

#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/fix_output.h"
#include "cli/html.h"

namespace headroom {

namespace {

// On a terminal it takes the place of what was there, and ends where the screen does.
std::string as_screen(const std::string& text, const Terminal& terminal) {
  if (terminal.height == 0) return text + "\n";
  const std::vector<std::string_view> lines = split(text, '\n');
  std::string screen = "\x1b[H";
  for (std::size_t index = 0; index + 1 < std::min(lines.size(), terminal.height); ++index)
    screen.append(lines[index]).append("\x1b[K\n");
  return screen + "\x1b[J";
}

}  // namespace

Exit status_of(Verdict verdict) {
  return verdict == Verdict::kFits ? Exit::kWell : verdict == Verdict::kUnknown ? Exit::kUnknown : Exit::kFound;
}

Exit status_of(v1::Fit::Verdict verdict) {
  return verdict == v1::Fit::FITS ? Exit::kWell : verdict == v1::Fit::UNKNOWN ? Exit::kUnknown : Exit::kFound;
}

Exit complain(Exit status, const Error& error) {
  std::fputs(fmt::format("headroom: {}\n", printable(error.message)).c_str(), stderr);
  return status;
}

Exit print_text(std::string_view text, Exit status) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  return written ? status : complain(Exit::kBadInput, system_error("standard output"));
}

Exit print_answer(const Options& options, const google::protobuf::Message& answer,
                  const std::function<void(Page&)>& render, Exit status) {
  if (const Status written = options.write_fixes.empty() ? Status() : write_fixes(answer, options.write_fixes);
      !written)
    return complain(Exit::kBadInput, written.error().within("--write-fixes"));
  if (options.output == "html") return print_text(html_page(answer), status);
  if (options.output == "json")
    return print_text(
        to_json(answer, options.watch ? JsonStyle::kAnswerLine : JsonStyle::kAnswer) + (options.watch ? "\n" : ""),
        status);
  const Terminal terminal = Terminal::of_stdout();
  Page page(terminal);
  render(page);
  return print_text(options.watch ? as_screen(page.text(), terminal) : page.text(), status);
}

}  // namespace headroom
