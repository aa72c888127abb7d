#include "bundle/bundle.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/cluster_objects.h"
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
      {"pdbs", "poddisruptionbudgets"}, {"pvcs", "persistentvolumeclaims"}, {"pvs", "persistentvolumes"}};
  const std::vector<std::string> words = words_of(path);
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    std::string name = replace_all(*word, "-", "");
    if (abbreviations.contains(name)) name = abbreviations.at(name);
    const auto kinds = cluster_kinds();
    const auto found = std::ranges::find_if(
        kinds, [&](const ClusterKind& each) { return name == each.resource || name == lower(each.kind); });
    // A must-gather keeps everything of a namespace below that word.
    if (found != kinds.end() && (found->kind != "Namespace" || word == words.rbegin())) return &*found;
  }
  return nullptr;
}

std::ptrdiff_t occurrences(std::string_view text, std::string_view part) {
  std::ptrdiff_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string without_logs(std::string_view text) {
  std::string kept;
  for (std::size_t start = 0; (start = text.find("==== START logs for ")) != std::string_view::npos;) {
    kept += text.substr(0, start);
    text.remove_prefix(std::min(text.find('\n', text.find("==== END logs for ", start)), text.size()));
  }
  return kept += text;
}

}  // namespace

void Bundle::keep(const std::string& kind, const Json& object) {
  const Json metadata = object["metadata"];
  const std::string name = metadata["name"].text();
  if (const std::string space = kind == "Namespace" ? name : metadata["namespace"].text(); !space.empty())
    namespaces_.insert(space);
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

Status Bundle::read_objects(const std::string& path, const std::string& text, const ObjectVisitor& visit) {
  if (is_node_description(text)) {
    const auto described = node_from_description(text);
    return described ? visit("Node", *Json::parse(to_json(described->node, JsonStyle::kCompact))) : described.error();
  }
  const ClusterKind* implied = kind_at(path);
  const std::vector<std::string> words = words_of(path);
  const auto is_named = [&](const std::string& name) { return std::ranges::count(words, name) > 0; };
  std::set<std::string> spaces;
  bool selected = false;  // the file is one pod's own
  int objects = 0;
  HEADROOM_TRY(for_each_object(text, [&](const std::string& stated, const Json& object) {
    const Json metadata = object["metadata"];
    const std::string kind = stated.empty() && implied != nullptr ? std::string(implied->kind) : stated;
    if (kind.empty() || metadata["name"].is_null()) return Status();
    ++objects;
    if (kind == "Pod") spaces.insert(metadata["namespace"].text());
    selected =
        selected || (kind == "Pod" && is_named(metadata["name"].text()) && is_named(metadata["namespace"].text()));
    keep(kind, object);
    return visit(kind, object);
  }));
  const std::string_view bare = trim(text);
  const bool is_list = contains(text, "items") || bare.empty() || bare.starts_with('[') || bare == "null";
  if (objects == 0 && !is_list && implied != nullptr && implied->kind == "Pod") return failure("it is no list of pods");
  selected = selected || (objects == 1 && !is_list && !is_named("pods"));
  if (implied != nullptr) resources_.insert(implied->resource);
  if (selected || (spaces.empty() && (implied == nullptr || implied->kind != "Pod"))) return {};
  listed_across_ = listed_across_ || words.size() == 1 || !std::ranges::all_of(spaces, is_named);
  listed_namespaces_.insert(words.begin(), words.end());
  return {};
}

void Bundle::read_file(const std::string& path, const FileReader& read, const ObjectVisitor& visit) {
  const std::vector<std::string_view> parts = split(path, '/');
  const std::string name(parts.back());
  const std::string folder(parts.size() > 1 ? parts[parts.size() - 2] : "");
  const bool of_node = NodeFiles::takes(name) && !folder.empty();
  // macOS puts these beside each file that it archives.
  if (name.starts_with("._") || (!of_node && without_extension(path) == path && !is_command_output(name))) return;
  auto content = read();
  Status status = content ? Status() : content.error();
  if (status && of_node) {
    status = nodes_[folder].add(name, *content);
  } else if (status && folder == "node-metrics") {
    nodes_[without_extension(name)].stats_summary = normalize_text(*std::move(content));
  } else if (status) {
    const std::string text = normalize_text(*std::move(content));
    status = read_objects(path, text, visit);
    // Bundles hold all sorts of other documents.
    if (!status && kind_at(path) == nullptr && !contains(text, "apiVersion")) status = {};
  }
  if (status) readable_.insert(without_extension(path));
  if (!status) unreadable_[path] = status.error().message;
}

Status Bundle::read(const std::string& path, const ObjectVisitor& visit) {
  HEADROOM_TRY(for_each_file(path, kBundleLimits, [&](const std::string& file, const FileReader& read) {
    opened_ = true;
    read_file(file, read, visit);
  }));
  // troubleshoot.sh writes some in both forms, and its redaction breaks the YAML.
  std::erase_if(unreadable_, [&](const auto& each) { return readable_.contains(without_extension(each.first)); });
  return {};
}

bool Bundle::is_dump(std::string_view text) {
  return contains(text, "ReplicationControllerList") && contains(text, "NodeList");
}

Status Bundle::read_dump(std::string_view text, const ObjectVisitor& visit) {
  const std::string lists = without_logs(text);
  opened_ = true;
  HEADROOM_TRY(for_each_object(lists, [&](const std::string& kind, const Json& object) {
    if (kind == "Pod") listed_namespaces_.insert(object["metadata"]["namespace"].text());
    keep(kind, object);
    return visit(kind, object);
  }));
  nameless_lists_ = occurrences(lists, R"("kind": "PodList")") + occurrences(lists, "\nkind: PodList") -
                    std::ssize(listed_namespaces_);
  return {};
}

std::optional<std::string> Bundle::missing_pods() const {
  std::vector<std::string> missing;
  std::ranges::set_difference(namespaces_, listed_namespaces_, std::back_inserter(missing));
  const bool lost = std::ranges::any_of(unreadable_, [](const auto& each) {
    return kind_at(each.first) != nullptr && kind_at(each.first)->kind == "Pod";
  });
  if (!lost && (listed_across_ || std::ssize(missing) <= nameless_lists_)) return std::nullopt;
  if (pod_names_.empty() && listed_namespaces_.empty()) return "the bundle has no list of pods";
  return missing.empty() || listed_across_
             ? "the bundle's list of pods is partial: a file of them cannot be read"
             : "the bundle's list of pods is partial: it lacks those of " + printable(join_some(missing, 3));
}

void Bundle::finish(Cluster& cluster) const {
  constexpr std::size_t kMostNamed = 10;
  if (!opened_) return;
  cluster.read.emplace("pods");
  for (const char* resource : {"poddisruptionbudgets", "resourcequotas", "limitranges"}) {
    if (resources_.contains(resource)) cluster.read.emplace(resource);
  }
  if (!cluster.has_read("poddisruptionbudgets") && !listed_across_)
    cluster.unlisted["poddisruptionbudgets"] = "the bundle has no list of poddisruptionbudgets";
  for (const auto& [path, why] : unreadable_) {
    const std::string note = fmt::format("{} cannot be read: {}", printable(path), why);
    if (const ClusterKind* kind = kind_at(path)) cluster.unlisted[kind->resource] = note;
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
