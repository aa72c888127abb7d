#include "kube/object_stream.h"

#include <map>
#include <utility>

#include "base/document/list_stream.h"
#include "base/document/yaml_to_json.h"
#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

Error no_object() { return failure("it holds something that is no Kubernetes object"); }

std::string item_kind_of(const std::string& kind) {
  return kind.ends_with("List") ? kind.substr(0, kind.size() - std::string_view("List").size()) : "";
}

// From JSON text, through lists, to their objects.
class ObjectWalk {
 public:
  ObjectWalk(const ObjectVisitor& visit, const ListEnd& on_list)
      : visit_(visit),
        on_list_(on_list),
        stream_([this](const Json& item) { return on_item(item); },
                [this](const Json& rest) { return on_rest(rest); }) {}

  Status feed(std::string_view json) { return stream_.feed(json); }
  bool has_begun() const { return begun_; }

  Status finish() const {
    HEADROOM_TRY(stream_.finish());
    for (const auto& [kind, more] : has_more_) {
      if (more)
        return failure("it is one page of a longer {}: give all its pages, or list it without a limit",
                       printable(kind.empty() ? "List" : kind));
    }
    return begun_ ? Status() : absence("it is empty");
  }

 private:
  Status on_item(const Json& item) {
    if (stream_.kind() || !item["kind"].is_null()) return walk(item, item_kind_of(stream_.kind().value_or("")));
    kindless_bytes_ += kindless_.emplace_back(item.minified()).size() + 2 * sizeof(std::string);
    return kindless_bytes_ > kMaxListBytes ? failure("its items name no kind, and are more than the limit of 256 MiB")
                                           : count(item);
  }

  Status on_rest(const Json& rest) {
    if (const auto key = rest.repeated_key())
      return failure("the key {} comes twice: put --- between objects", in_quotes(*key));
    kindless_bytes_ = 0;
    for (const std::string& item : std::exchange(kindless_, {}))
      HEADROOM_TRY(walk(*Json::parse(item), item_kind_of(rest["kind"].text())));
    return walk(rest, "");
  }

  Status count(const Json& object) {
    constexpr int kMostNameless = 10'000;
    if (object["metadata"]["name"].is_null() && ++nameless_ > kMostNameless)
      return failure("it holds more than {} objects that have no name", kMostNameless);
    return {};
  }

  Status walk(const Json& object, const std::string& implied_kind) {
    begun_ = true;
    HEADROOM_TRY(count(object));
    const Json named = object["kind"];
    const Json items = object["items"];
    const std::string kind = named.is_null() ? implied_kind : named.text();
    const bool is_list = kind.ends_with("List") || items.is_array();
    if (!is_list && !object.is_array()) return object.is_object() ? visit_(kind, object) : no_object();
    if (is_list && !items.is_null() && !items.is_array()) return failure("items: must be a list");
    if (is_list) has_more_[kind] = !object["metadata"]["continue"].text().empty();
    for (const Json& item : (is_list ? items : object).items()) HEADROOM_TRY(walk(item, item_kind_of(kind)));
    if (on_list_) on_list_(kind);
    return {};
  }

  const ObjectVisitor& visit_;
  const ListEnd& on_list_;
  ListStream stream_;
  std::vector<std::string> kindless_;  // until their list's kind is known
  std::size_t kindless_bytes_ = 0;
  std::map<std::string, bool> has_more_;  // by the last list of each kind
  int nameless_ = 0;
  bool begun_ = false;
};

Status walk_json(PeekedPieces& text, ObjectWalk& walk) {
  while (true) {
    std::string_view piece;
    HEADROOM_TRY(text().to(piece));
    if (piece.empty()) return walk.finish();
    HEADROOM_TRY(walk.feed(piece));
  }
}

Status walk_yaml(PeekedPieces& text, ObjectWalk walk) {
  bool starts_document = true;
  HEADROOM_TRY(yaml_to_json(text, [&](std::string_view json, bool ends_document) {
    const bool is_scalar =
        std::exchange(starts_document, ends_document) && !json.starts_with('{') && !json.starts_with('[');
    return is_scalar ? Status(no_object()) : walk.feed(json);
  }));
  return walk.finish();
}

}  // namespace

// JSON is YAML too, but has a parser that is many times as fast.
Status for_each_object(PeekedPieces& text, const ObjectVisitor& visit, const ListEnd& on_list) {
  const std::string_view head = trim(text.head());
  const std::string_view inside = trim(head.substr(std::min<std::size_t>(head.size(), 1)));
  if (!(head.starts_with('{') && inside.starts_with('"')) && !(head.starts_with('[') && inside.starts_with('{')))
    return walk_yaml(text, {visit, on_list});
  ObjectWalk walk(visit, on_list);
  Status status = walk_json(text, walk);
  if (status || walk.has_begun() || !text.is_whole()) return status;
  // The YAML parser takes the flow style, and says where a fault is.
  PeekedPieces again(pieces_of(text.head()));
  return walk_yaml(again, {visit, on_list});
}

Status for_each_object(std::string_view text, const ObjectVisitor& visit) {
  PeekedPieces pieces(pieces_of(text));
  return for_each_object(pieces, visit);
}

}  // namespace headroom
