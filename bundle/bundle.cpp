#include "bundle/bundle.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "bundle/dump.h"
#include "kube/described_node.h"

namespace headroom {
namespace {

constexpr FileLimits kBundleLimits{1'000'000, 32 * kGiB};

std::string without_extension(const std::string& path) {
  for (const std::string_view extension : {".json", ".yaml", ".yml"}) {
    if (path.ends_with(extension)) return path.substr(0, path.size() - extension.size());
  }
  return path;
}

// sosreport names a file after the command that printed it.
bool is_command_output(std::string_view path) {
  return contains(path, "_get_-o_json_") || contains(path, "_describe_node");
}

// The last three, in which each tool names the kind, the namespace or both.
std::vector<std::string> words_of(const std::string& path) {
  const std::string stem = without_extension(is_command_output(path) ? replace_all(path, "_", "/") : path);
  const std::vector<std::string_view> all = split(stem, '/');
  return {all.end() - std::min<std::ptrdiff_t>(std::ssize(all), 3), all.end()};
}

// Null where the path does not tell.
const ClusterKind* kind_at(const std::string& path) {
  const std::map<std::string, std::string> abbreviations{
      {"pdb", "poddisruptionbudgets"},    {"pvc", "persistentvolumeclaims"}, {"pv", "persistentvolumes"},
      {"budget", "poddisruptionbudgets"}, {"quota", "resourcequotas"},       {"vmi", "virtualmachineinstances"}};
  const std::vector<std::string> words = words_of(path);
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    std::string name = replace_all(*word, "-", "");
    if (const std::string one = name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
        abbreviations.contains(one))
      name = abbreviations.at(one);
    const auto kinds = cluster_kinds();
    const auto found = std::ranges::find_if(
        kinds, [&](const ClusterKind& each) { return name == each.resource || name == lower(each.kind); });
    // A must-gather keeps everything of a namespace below that word.
    if (found != kinds.end() && (found->kind != "Namespace" || word == words.rbegin())) return &*found;
  }
  return nullptr;
}

// For a file that cannot be parsed: the first kind that its start names.
const ClusterKind* kind_named_in(std::string_view text) {
  std::string plain(text.substr(0, 4096));
  std::ranges::replace_if(
      plain, [](char letter) { return letter == '"' || letter == ':' || letter == ','; }, ' ');
  const std::vector<std::string_view> words = split_whitespace(plain);
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string kind = replace_all(words[index], "List", "");
    const auto found = std::ranges::find(cluster_kinds(), kind, &ClusterKind::kind);
    if (words[index - 1] == "kind" && !kind.empty()) return found == cluster_kinds().end() ? nullptr : &*found;
  }
  return nullptr;
}

}  // namespace

void Bundle::keep(const std::string& kind, const Json& object) {
  const Json metadata = object["metadata"];
  const std::string name = metadata["name"].text();
  if (const std::string ns = kind == "Namespace" ? name : metadata["namespace"].text(); !ns.empty())
    namespaces_.insert(ns);
  if (kind == "PerformanceProfile") profiles_.push_back(object);
  if (kind == "KubeletConfig") kubelet_configs_.push_back(object);
  if (kind == "MachineConfigPool") {
    for (const auto& [key, value] : metadata["labels"].members()) pool_labels_[name][key] = value.text();
  }
  if (const Json current = metadata["annotations"]["machineconfiguration.openshift.io/currentConfig"];
      kind == "Node" && !current.is_null())
    nodes_[name].machine_config = current.text();
  if (kind != "Pod") return;
  const std::string pod = metadata["namespace"].text() + "/" + name;
  pod_names_.insert(pod);
  if (metadata["annotations"][std::string(kWorkloadTargetPrefix) + "management"].is_null()) return;
  for (const Json& container : object["spec"]["containers"].items()) {
    programs_[pod].insert(container["name"].text());
    const std::string command = container["command"].size() > 0 ? container["command"].items().front().text() : "";
    // A shell is in every pod, and on the host too.
    if (const std::string program(base_name(command)); !program.empty() && program != "sh" && program != "bash")
      programs_[pod].insert(program);
  }
}

Status Bundle::read_objects(const std::string& path, PeekedPieces& text, const ObjectVisitor& visit) {
  if (is_node_description(text.head())) {
    const auto described = node_from_description(text.head());
    return described ? visit("Node", *Json::parse(to_json(described->node, JsonStyle::kCompact))) : described.error();
  }
  const ClusterKind* implied = kind_at(path);
  const std::vector<std::string> words = words_of(path);
  const auto is_named = [&](const std::string& name) { return std::ranges::count(words, name) > 0; };
  std::set<std::string> spaces;
  bool selected = false;  // the file is one pod's own
  int objects = 0;
  bool is_list = false;
  const auto on_object = [&](const std::string& stated, const Json& object) {
    const Json metadata = object["metadata"];
    const std::string kind = stated.empty() && implied != nullptr ? std::string(implied->kind) : stated;
    if (kind.empty() || metadata["name"].is_null()) return Status();
    ++objects;
    if (kind == "Pod") spaces.insert(metadata["namespace"].text());
    selected =
        selected || (kind == "Pod" && is_named(metadata["name"].text()) && is_named(metadata["namespace"].text()));
    keep(kind, object);
    return visit(kind, object);
  };
  const Status status = for_each_object(text, on_object, [&](const std::string& /*kind*/) { is_list = true; });
  // troubleshoot.sh writes an empty list as null.
  if (trim(text.head()) == "null") is_list = true;
  if (!is_list || objects > 0 || !status.error().absent) HEADROOM_TRY(status);
  is_list = is_list || contains(text.head().substr(0, 200), "items");
  if (objects == 0 && !is_list && implied != nullptr && implied->kind == "Pod") return failure("it is no list of pods");
  selected = selected || (objects == 1 && !is_list && !is_named("pods"));
  if (implied != nullptr) resources_.insert(implied->resource);
  if (selected || (spaces.empty() && (implied == nullptr || implied->kind != "Pod"))) return {};
  listed_across_ = listed_across_ || words.size() == 1 || !std::ranges::all_of(spaces, is_named);
  listed_namespaces_.insert(words.begin(), words.end());
  return {};
}

Status Bundle::read_node_file(const std::string& node, const std::string& name, const Pieces& content) {
  if (!only_node_.empty() && node != only_node_) return {};
  auto bytes = read_whole(content, kMaxFileBytes);
  if (!bytes) return bytes.error();
  if (NodeFiles::takes(name)) return nodes_[node].add(name, *bytes);
  const auto json = Json::parse(normalize_text(*std::move(bytes)));
  if (!json) return json.error();
  std::string summary = json->minified();
  node_bytes_ += summary.size();
  if (node_bytes_ > kMaxListBytes) return failure("the nodes' summaries are past the limit of 256 MiB");
  nodes_[node].stats_summary = std::move(summary);
  return {};
}

void Bundle::read_file(const std::string& path, const Pieces& content, const ObjectVisitor& visit) {
  const std::vector<std::string_view> parts = split(path, '/');
  const std::string name(parts.back());
  const std::string folder(parts.size() > 1 ? parts[parts.size() - 2] : "");
  const bool of_node = NodeFiles::takes(name) && !folder.empty();
  // macOS puts these beside each file that it archives.
  if (name.starts_with("._") || (!of_node && without_extension(path) == path && !is_command_output(name))) return;
  Status status;
  const ClusterKind* kind = nullptr;
  if (of_node || folder == "node-metrics") {
    status = read_node_file(of_node ? folder : without_extension(name), name, content);
  } else {
    PeekedPieces text(content);
    status = read_objects(path, text, visit);
    if (!status) kind = kind_at(path) != nullptr ? kind_at(path) : kind_named_in(text.head());
    // Bundles hold all sorts of other documents.
    if (!status && kind == nullptr && !contains(text.head(), "apiVersion")) status = {};
  }
  if (status) readable_.insert(without_extension(path));
  if (!status) unreadable_[path] = {status.error().message, kind};
}

// A dump starts with a list of Nodes, and has one of ReplicationControllers and one of pods for each namespace.
Status Bundle::read_single_file(const Pieces& content, const ObjectVisitor& visit) {
  bool after_nodes = false;
  std::ptrdiff_t pod_lists = 0;
  PeekedPieces text(without_logs(content));
  const auto on_object = [&](const std::string& kind, const Json& object) {
    if (after_nodes && kind == "Pod") listed_namespaces_.insert(object["metadata"]["namespace"].text());
    if (after_nodes) keep(kind, object);
    return visit(kind, object);
  };
  HEADROOM_TRY(for_each_object(text, on_object, [&](const std::string& kind) {
    after_nodes = after_nodes || kind == "NodeList";
    opened_ = opened_ || (after_nodes && kind == "ReplicationControllerList");
    pod_lists += kind == "PodList" ? 1 : 0;
  }));
  nameless_lists_ = pod_lists - std::ssize(listed_namespaces_);
  return {};
}

Status Bundle::read(const std::string& path, const ObjectVisitor& visit, const std::string& only_node) {
  only_node_ = only_node;
  HEADROOM_TRY(for_each_file(path, kBundleLimits, [&](const std::string& file, const Pieces& content) {
    if (file.empty()) return read_single_file(content, visit);
    opened_ = true;
    read_file(file, content, visit);
    return Status();
  }));
  // troubleshoot.sh writes some in both forms, and its redaction breaks the YAML.
  std::erase_if(unreadable_, [&](const auto& each) { return readable_.contains(without_extension(each.first)); });
  return {};
}

std::optional<std::string> Bundle::missing_pods() const {
  std::vector<std::string> missing;
  std::ranges::set_difference(namespaces_, listed_namespaces_, std::back_inserter(missing));
  const bool lost = std::ranges::any_of(
      unreadable_, [](const auto& each) { return each.second.kind != nullptr && each.second.kind->kind == "Pod"; });
  if (!lost && (listed_across_ || std::ssize(missing) <= nameless_lists_)) return std::nullopt;
  if (pod_names_.empty() && listed_namespaces_.empty()) return "the bundle has no list of pods";
  return missing.empty() || listed_across_
             ? "the bundle's list of pods is partial: a file of them cannot be read"
             : "the bundle's list of pods is partial: it lacks those of " + printable(join_some(missing, 3));
}

void Bundle::finish(Cluster& cluster) const {
  constexpr std::size_t kMostNamed = 10;
  if (!opened_) return;
  cluster.origin = Cluster::Origin::kBundle;
  cluster.read.emplace("pods");
  for (const char* resource : {"poddisruptionbudgets", "resourcequotas", "limitranges"}) {
    if (resources_.contains(resource)) cluster.read.emplace(resource);
  }
  for (const auto& [path, file] : unreadable_) {
    const std::string note = fmt::format("{} cannot be read: {}", printable(path), file.why);
    if (file.kind != nullptr) cluster.unlisted[file.kind->resource] = note;
    if (cluster.notes.size() < kMostNamed) cluster.notes.push_back(note);
  }
  if (unreadable_.size() > kMostNamed)
    cluster.notes.push_back(count_of(std::ssize(unreadable_) - std::int64_t{kMostNamed}, "more file") +
                            " cannot be read");
  cluster.missing_pods = missing_pods();
  if (cluster.missing_pods) cluster.notes.push_back(*cluster.missing_pods);
  for (const auto& [name, files] : nodes_) {
    if (files.pods && cluster.find_node(name) != nullptr)
      cluster.cluster_node(name).has_all_pods = std::ranges::includes(pod_names_, *files.pods);
  }
}

}  // namespace headroom
