#include "document/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "base/text.h"
#include "document/json.h"

namespace headroom {
namespace {

constexpr std::size_t kMaxAliasBytes = std::size_t{8} << 20;

// yaml-cpp's parser can only be stopped by an exception.
class JsonWriter : public YAML::EventHandler {
 public:
  std::string take() { return std::exchange(out_, {}); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some stray tokens yaml-cpp reports empty documents for ever without moving on.
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "unexpected character");
    last_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    scalar(mark, anchor, at_key() ? "\"null\"" : "null");
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    scalar(mark, anchor, json_string(value));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias stands inside its own anchor");
    const auto [start, size] = found->second;
    alias_bytes_ += size;
    if (alias_bytes_ > kMaxAliasBytes) throw YAML::ParserException(mark, "aliases expand past the limit of 8 MiB");
    scalar(mark, YAML::NullAnchor, out_.substr(start, size));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, '[');
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, '{');
  }
  void OnSequenceEnd() override { close(']'); }
  void OnMapEnd() override { close('}'); }

 private:
  struct Level {
    bool is_map = false;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t start = 0;
    std::size_t count = 0;
  };

  bool at_key() const { return !levels_.empty() && levels_.back().is_map && levels_.back().count % 2 == 0; }

  void begin_value(const YAML::Mark& mark, char first) {
    if (at_key() && first != '"') throw YAML::ParserException(mark, "a key must be plain text (an unfilled template?)");
    if (levels_.empty()) return;
    Level& level = levels_.back();
    if (level.count > 0) out_ += level.is_map && !at_key() ? ':' : ',';
    ++level.count;
  }
  void scalar(const YAML::Mark& mark, YAML::anchor_t anchor, const std::string& json) {
    begin_value(mark, json.front());
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {out_.size(), json.size()};
    out_ += json;
  }
  void open(const YAML::Mark& mark, YAML::anchor_t anchor, char bracket) {
    if (levels_.size() >= kMaxNesting) throw YAML::ParserException(mark, nested_too_deeply().message);
    begin_value(mark, bracket);
    levels_.push_back({bracket == '{', anchor, out_.size()});
    out_ += bracket;
  }
  void close(char bracket) {
    out_ += bracket;
    const Level level = levels_.back();
    levels_.pop_back();
    if (level.anchor != YAML::NullAnchor) anchors_[level.anchor] = {level.start, out_.size() - level.start};
  }

  std::string out_;
  std::vector<Level> levels_;
  std::map<YAML::anchor_t, std::pair<std::size_t, std::size_t>> anchors_;
  std::size_t alias_bytes_ = 0;
  int last_start_ = -1;
};

// yaml-cpp scans a whole run of opening brackets, at hundreds of bytes each, before it reports the first.
bool has_bracket_run(std::string_view yaml) {
  constexpr int kLongestRun = 10 * kMaxNesting;
  int run = 0;
  for (const char c : yaml) {
    if (c == '[' || c == '{') ++run;
    if (c == ']' || c == '}') run = 0;
    if (run > kLongestRun) return true;
  }
  return false;
}

// The parser's own messages name none of the usual slips of pasted text. It may notice one a line or two late.
std::string_view likely_slip(std::string_view yaml, int failing_line) {
  for (int number = 0; number <= failing_line && !yaml.empty(); ++number, yaml = cut(yaml, '\n').second) {
    const std::string_view line = cut(yaml, '\n').first;
    if (line.starts_with("```")) return "; remove the Markdown fence";
    if (number + 2 < failing_line) continue;
    if (contains(line, "\u00a0")) return "; there is a no-break space";
    if (line.starts_with('\t')) return "; indent with spaces, not tabs";
    if (trim(line).starts_with("//")) return "; JSON has no comments";
  }
  return "";
}

}  // namespace

Error nested_too_deeply() { return failure("nested deeper than the limit of {} levels", kMaxNesting); }

Result<std::vector<std::string>> yaml_to_json(std::string_view yaml) {
  if (has_bracket_run(yaml)) return nested_too_deeply();
  std::istringstream stream{std::string(yaml)};
  std::vector<std::string> documents;
  try {
    YAML::Parser parser(stream);
    JsonWriter writer;
    while (parser.HandleNextDocument(writer)) documents.push_back(writer.take());
  } catch (const YAML::Exception& error) {
    return failure("line {}, column {}: {}{}", error.mark.line + 1, error.mark.column + 1, printable(error.msg),
                   likely_slip(yaml, error.mark.line));
  }
  return documents;
}

}  // namespace headroom
