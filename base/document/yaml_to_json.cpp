#include "base/document/yaml_to_json.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/document/json.h"
#include "base/document/writer.h"
#include "base/file.h"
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
  const auto is_plain = [](char letter) {
    return static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\';
  };
  return std::ranges::all_of(text, is_plain) ? std::string(1, '"').append(text).append(1, '"') : json_text(text);
}

class YamlConverter {
 public:
  explicit YamlConverter(const JsonSink& sink) : sink_(sink) {}

  // Aliases may add a few times the text's own size: enough for shared blocks, too little to fill memory.
  void count_text(std::size_t size) { alias_bytes_left_ += 4 * size; }
  // A failure of the sink's own, which has no place in the text.
  const Status& refusal() const { return refusal_; }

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
        return close();
      case YAML_DOCUMENT_END_EVENT:
        end_document();
        return {};
      default:
        return {};
    }
  }

 private:
  struct Level {
    bool is_map = false;
    std::string anchor;
    std::size_t start = 0;
    std::size_t count = 0;
  };

  bool at_key() const { return !levels_.empty() && levels_.back().is_map && levels_.back().count % 2 == 0; }

  void flush(bool ends_document) {
    if (refusal_ && out_ != "null") refusal_ = sink_(out_, ends_document);
    out_.clear();
  }

  Status remember(const std::string& anchor, std::string json) {
    anchored_bytes_ += anchor.size() + json.size() + sizeof(std::string);
    if (anchored_bytes_ > kMaxFileBytes) return failure("anchors hold more than the limit of 16 MiB");
    anchors_[anchor] = std::move(json);
    return {};
  }

  void end_document() {
    flush(true);
    anchors_.clear();
    anchored_bytes_ = 0;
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
    out_ += json;
    if (out_.size() > kMaxFileBytes) return failure("an object is past the limit of 16 MiB");
    return anchor.empty() ? Status() : remember(std::string(anchor), json);
  }

  Status alias(const std::string& name) {
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) return failure("an alias has no anchor, or stands inside its own anchor");
    const std::size_t size = found->second.size();
    if (size > alias_bytes_left_) return failure("aliases expand past the limit of 256 KiB and 4 times the text");
    alias_bytes_left_ -= size;
    return value("", std::string(found->second));
  }

  Status open(std::string_view anchor, char bracket) {
    if (levels_.size() >= kMaxNesting) return nested_too_deeply();
    HEADROOM_TRY(value("", std::string(1, bracket)));
    levels_.push_back({bracket == '{', std::string(anchor), out_.size() - 1});
    return {};
  }

  Status close() {
    constexpr std::size_t kPieceBytes = 64 << 10;
    const Level level = std::move(levels_.back());
    levels_.pop_back();
    out_ += level.is_map ? '}' : ']';
    if (!level.anchor.empty()) HEADROOM_TRY(remember(level.anchor, out_.substr(level.start)));
    if (out_.size() > kPieceBytes && std::ranges::all_of(levels_, &std::string::empty, &Level::anchor)) flush(false);
    return {};
  }

  const JsonSink& sink_;
  Status refusal_;
  std::string out_;
  std::vector<Level> levels_;
  std::map<std::string, std::string> anchors_;
  std::size_t anchored_bytes_ = 0;
  std::set<std::string> marks_;
  std::size_t alias_bytes_left_ = std::size_t{256} << 10;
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

struct YamlInput {
  static int read(void* self, unsigned char* buffer, std::size_t room, std::size_t* size) {
    auto& input = *static_cast<YamlInput*>(self);
    if (input.unread.empty()) {
      input.status = input.pieces().to(input.unread);
      input.converter.count_text(input.unread.size());
    }
    *size = input.unread.copy(reinterpret_cast<char*>(buffer), room);
    input.unread.remove_prefix(*size);
    return input.status ? 1 : 0;
  }

  PeekedPieces& pieces;
  YamlConverter& converter;
  std::string_view unread;
  Status status;
};

}  // namespace

Error nested_too_deeply() { return failure("nested deeper than the limit of {} levels", kMaxNesting); }

Status yaml_to_json(PeekedPieces& yaml, const JsonSink& sink) {
  YamlConverter converter(sink);
  YamlInput input{yaml, converter};
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser, &yaml_parser_delete);
  yaml_parser_set_input(&parser, &YamlInput::read, &input);
  const auto fault = [&](const yaml_mark_t& mark, std::string_view problem) {
    return failure("line {}, column {}: {}{}", mark.line + 1, mark.column + 1, problem,
                   likely_slip(yaml.head(), mark.line));
  };
  while (converter.refusal()) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      HEADROOM_TRY(input.status);
      if (parser.error != YAML_READER_ERROR) return fault(parser.problem_mark, parser.problem);
      return failure("byte {}: it is not UTF-8 text: {}", parser.problem_offset, parser.problem);
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> held(&event, &yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT) break;
    if (const Status status = converter.handle(event); !status) return fault(event.start_mark, status.error().message);
  }
  return converter.refusal();
}

}  // namespace headroom
