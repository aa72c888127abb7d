#include <cstdio>

#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"

namespace headroom {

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
  if (options.output == "json") return print_text(to_json(answer, JsonStyle::kAnswer), status);
  Page page(Terminal::of_stdout());
  render(page);
  return print_text(page.text(), status);
}

}  // namespace headroom
