#include "base/document/yaml_to_json.h"

#include <yaml.h>

#include <map>
#include <set>

#include "base/document/json.h"
#include "base/document/writer.h"
#include "base/text.h"

namespace headroom {
namespace {

std::string_view event_text(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// A plain scalar keeps its type only where JSON spells it alike, so that none loses its text.
std::string scalar_json(const yaml_event_t& event, bool is_key) {
  const auto& scalar = event.data.scalar;
  const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  if (!is_key && scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr) {
    if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return "null";
    const auto whole = parse_int(text);
    const auto real = whole ? std::nullopt : parse_double(text);
    const bool typed =
        whole ? std::to_string(*whole) == text : real && contains(text, ".") && fmt::format("{}", *real) == text;
    if (typed || text == "true" || text == "false") return std::string(text);
  }
  return json_text(text);
}

class YamlConverter {
 public:
  // Aliases may add a few times the text's own size: enough for shared blocks, too little to fill memory.
  explicit YamlConverter(std::size_t size) : alias_bytes_left_((std::size_t{256} << 10) + 4 * size) {}

  Status handle(const yaml_event_t& event) {
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return value(event_text(event.data.scalar.anchor), scalar_json(event, at_key()));
      case YAML_ALIAS_EVENT:
        return alias(std::string(event_text(event.data.alias.anchor)));
      case YAML_SEQUENCE_START_EVENT:
        return open(event_text(event.data.sequence_start.anchor), '[');
      case YAML_MAPPING_START_EVENT:
        return open(event_text(event.data.mapping_start.anchor), '{');
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        close();
        return {};
      case YAML_DOCUMENT_END_EVENT:
        end_document();
        return {};
      default:
        return {};
    }
  }

  std::vector<std::string> documents;

 private:
  struct Level {
    bool is_map = false;
    std::string anchor;
    std::size_t start = 0;
    std::size_t count = 0;
  };

  bool at_key() const { return !levels_.empty() && levels_.back().is_map && levels_.back().count % 2 == 0; }

  void end_document() {
    documents.push_back(std::exchange(out_, {}));
    anchors_.clear();
    marks_.clear();
  }

  // `kubectl get -o yaml >> file` leaves no separator, so the next object shows only by a key that comes again.
  void split_if_appended(const std::string& key) {
    if (key != R"("apiVersion")" && key != R"("kind")" && key != R"("items")") return;
    if (marks_.contains(key)) {
      out_ += '}';
      end_document();
      out_ = "{";
      levels_.back().count = 0;
    }
    marks_.insert(key);
  }

  Status value(std::string_view anchor, const std::string& json) {
    if (at_key() && json.front() != '"') return failure("a key must be plain text (an unfilled template?)");
    if (at_key() && levels_.size() == 1) split_if_appended(json);
    if (!levels_.empty()) {
      if (levels_.back().count > 0) out_ += levels_.back().is_map && !at_key() ? ':' : ',';
      ++levels_.back().count;
    }
    if (!anchor.empty()) anchors_[std::string(anchor)] = {out_.size(), json.size()};
    out_ += json;
    return {};
  }

  Status alias(const std::string& name) {
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) return failure("an alias has no anchor, or stands inside its own anchor");
    const auto [start, size] = found->second;
    if (size > alias_bytes_left_) return failure("aliases expand past the limit of 256 KiB and 4 times the text");
    alias_bytes_left_ -= size;
    return value("", out_.substr(start, size));
  }

  Status open(std::string_view anchor, char bracket) {
    if (levels_.size() >= kMaxNesting) return nested_too_deeply();
    HEADROOM_TRY(value("", std::string(1, bracket)));
    levels_.push_back({bracket == '{', std::string(anchor), out_.size() - 1});
    return {};
  }

  void close() {
    const Level& level = levels_.back();
    out_ += level.is_map ? '}' : ']';
    if (!level.anchor.empty()) anchors_[level.anchor] = {level.start, out_.size() - level.start};
    levels_.pop_back();
  }

  std::string out_;
  std::vector<Level> levels_;
  std::map<std::string, std::pair<std::size_t, std::size_t>> anchors_;
  std::set<std::string> marks_;
  std::size_t alias_bytes_left_;
};

// The parser's own messages name none of the usual slips of pasted text. It may notice one a line or two late.
std::string_view likely_slip(std::string_view yaml, std::size_t failing_line) {
  for (std::size_t number = 0; number <= failing_line && !yaml.empty();
       ++number, yaml = split_once(yaml, '\n').second) {
    const std::string_view line = split_once(yaml, '\n').first;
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
  YamlConverter converter(yaml.size());
  if (yaml.empty()) return converter.documents;
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser, &yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(yaml.data()), yaml.size());
  const auto fault = [&](const yaml_mark_t& mark, std::string_view problem) {
    return failure("line {}, column {}: {}{}", mark.line + 1, mark.column + 1, problem, likely_slip(yaml, mark.line));
  };
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      if (parser.error != YAML_READER_ERROR) return fault(parser.problem_mark, parser.problem);
      return failure("byte {}: it is not UTF-8 text: {}", parser.problem_offset, parser.problem);
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> held(&event, &yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT) return std::move(converter.documents);
    if (const Status status = converter.handle(event); !status) return fault(event.start_mark, status.error().message);
  }
}

}  // namespace headroom
