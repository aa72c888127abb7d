#include "kubelet/reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/clock.h"
#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "kubelet/embedded.h"
#include "kubelet/settings.h"
#include "model/kubelet_settings.h"

namespace headroom {
namespace {

Result<ConfigFile> read_config_file(const HostRoot& root, const std::string& path, std::string name) {
  const auto text = root.read(path);
  if (!text) return text.error();
  return ConfigFile{std::move(name), normalize_text(*text)};
}

std::string identity_of(const Process& process) {
  const auto started = process.start_ticks();
  return started ? fmt::format("{}@{}", process.pid(), *started) : "";
}

Result<v1::Kubelet> compare_configs(const ConfigLayers& loaded, const ConfigLayers& on_disk, int minor) {
  auto kubelet = effective_config(loaded, minor);
  if (!kubelet || loaded == on_disk) return kubelet;
  const auto next = effective_config(on_disk, minor);
  const Status starts =
      next ? SettingsChange{stated_settings(*kubelet), stated_settings(*next), minor, false, true}.check()
           : next.error();
  kubelet->set_error_after_restart(printable(starts.error().message));
  if (next && flatten_settings(next->config()) != flatten_settings(kubelet->config())) {
    *kubelet->mutable_config_after_restart() = next->config();
  }
  return kubelet;
}

}  // namespace

Result<std::vector<ConfigFile>> read_drop_ins(const HostRoot& root, const std::string& directory,
                                              const std::string& label) {
  const auto opened = Directory::open(root.resolve(directory));
  if (!opened) return opened.error();
  const std::vector<std::string> subdirectories = opened->subdirectories();
  std::vector<std::string> names = opened->files();
  names.insert(names.end(), subdirectories.begin(), subdirectories.end());
  std::ranges::sort(names);
  std::vector<ConfigFile> files;
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", directory, name);
    if (std::ranges::binary_search(subdirectories, name)) {
      const auto inner = read_drop_ins(root, path, fmt::format("{}/{}", label, name));
      if (!inner) return inner.error();
      files.insert(files.end(), inner->begin(), inner->end());
    } else if (name.ends_with(".conf")) {
      const auto file = read_config_file(root, path, fmt::format("{}/{}", label, name));
      if (!file) return Error{file.error().message};
      files.push_back(*file);
    }
  }
  return files;
}

KubeletReader::KubeletReader(HostRoot root, std::string root_dir, std::string config_file)
    : root_(std::move(root)), named_root_dir_(std::move(root_dir)), named_config_(std::move(config_file)) {
  follow_process();
}

std::string KubeletReader::root_dir() const {
  if (!named_root_dir_.empty()) return named_root_dir_;
  const std::string flag = KubeletFlags(arguments_).value("root-dir");
  return flag.empty() ? kDefaultKubeletRoot : flag;
}

void KubeletReader::follow_process() {
  if (process_ && identity_of(*process_) == identity_) return;
  process_.reset();
  for (const Process& process :
       find_daemons(root_.plain("/proc"), {"kubelet", "kubelite", "k3s-server", "k3s-agent"})) {
    const std::string name = process.name();
    std::vector<std::string> arguments = name == "kubelet" ? process.arguments()
                                         : name == "kubelite"
                                             ? microk8s_arguments(root_)
                                             : k3s_arguments(root_, k3s_own_.empty() ? process.arguments() : k3s_own_);
    if (arguments.empty()) continue;  // it is ending
    process_ = process;
    identity_ = identity_of(process);
    arguments_ = std::move(arguments);
    is_k3s_ = name.starts_with("k3s");
    started_at_ = process.started_at(read_boot_time(root_.plain("/proc")));
    loaded_.reset();
    return;
  }
}

Result<ConfigLayers> KubeletReader::read_layers() {
  const KubeletFlags flags(arguments_);
  const std::string file = named_config_.empty() ? flags.value("config") : named_config_;
  return guard_.run<ConfigLayers>(
      [root = root_, file, directory = flags.value("config-dir"), arguments = arguments_]() -> Result<ConfigLayers> {
        ConfigLayers layers{.arguments = arguments};
        if (!file.empty()) {
          const auto main = read_config_file(root, file, file);
          if (!main) return main.error();
          layers.file = *main;
        }
        if (directory.empty()) return layers;
        const auto drop_ins = read_drop_ins(root, directory, directory);
        if (!drop_ins) return drop_ins.error();
        layers.drop_ins = *drop_ins;
        return layers;
      });
}

// k3s writes its kubelet's files itself, after it has started.
std::string KubeletReader::find_edit(const ConfigLayers& layers) {
  if (!process_ || !started_at_ || is_k3s_) return "";
  std::vector<std::string> paths;
  if (layers.file) paths.push_back(layers.file->name);
  for (const ConfigFile& each : layers.drop_ins) paths.push_back(each.name);
  // A directory's time moves when a drop-in is removed.
  if (const std::string directory = KubeletFlags(arguments_).value("config-dir"); !directory.empty())
    paths.push_back(directory);
  // The boot time is in whole seconds. A time in the future is from before the clock was set.
  const auto find = [root = root_, paths, after = *started_at_ + 2s, now = wall_time()]() -> Result<std::string> {
    for (const std::string& path : paths) {
      struct stat info {};
      if (::stat(root.resolve(path).c_str(), &info) != 0) continue;
      if (const Instant edited = from_unix(static_cast<double>(info.st_mtime)); edited > after && edited <= now)
        return path;
    }
    return std::string();
  };
  return guard_.run<std::string>(find).value_or("");
}

v1::Snapshot::KubeletProcess KubeletReader::process_state() const {
  if (!process_) return identity_.empty() ? v1::Snapshot::NEVER_SEEN : v1::Snapshot::GONE;
  if (!process_->is_active()) return v1::Snapshot::GONE;
  return started_at_ && std::chrono::abs(wall_time() - *started_at_) < 30s ? v1::Snapshot::STARTING
                                                                           : v1::Snapshot::RUNNING;
}

Result<v1::Kubelet> KubeletReader::read(int kubernetes_minor, std::string_view k3s_annotation) {
  if (!k3s_annotation.empty()) {
    std::vector<std::string> own;
    for (const Json& item : Json::parse(k3s_annotation).value_or({}).items()) own.push_back(item.text());
    if (std::exchange(k3s_own_, own) != own) process_.reset();
  }
  follow_process();
  if (arguments_.empty() && named_config_.empty()) {
    if (!is_directory(root_.resolve(root_dir() + "/pods"))) return absence("no kubelet runs on this machine");
    return failure("no kubelet process is in sight; if it runs under another name, set kubeletConfig");
  }
  const auto on_disk = read_layers();
  // Without a process to follow, the files are all that we have.
  if (!loaded_ || arguments_.empty()) {
    if (!on_disk) return Error{on_disk.error().message};
    loaded_ = *on_disk;
    edited_path_ = find_edit(*loaded_);
    partitioned_ = path_exists(root_.resolve("/etc/kubernetes/openshift-workload-pinning"));
  }
  if (auto inputs = std::tuple(*loaded_, on_disk.value_or(*loaded_), kubernetes_minor); inputs != parsed_from_) {
    parsed_ = compare_configs(*loaded_, std::get<1>(inputs), kubernetes_minor);
    parsed_from_ = std::move(inputs);
  }
  Result<v1::Kubelet> kubelet = parsed_;
  if (!kubelet) {
    loaded_.reset();
    return kubelet;
  }
  kubelet->set_edited_path(printable(edited_path_));
  kubelet->set_root_dir(printable(root_dir()));
  kubelet->set_flags_hidden(is_k3s_ && k3s_own_.empty());
  if (!on_disk && on_disk.error().absent) kubelet->set_error_after_restart(printable(on_disk.error().message));
  kubelet->set_workload_partitioning(partitioned_);
  return kubelet;
}

}  // namespace headroom
