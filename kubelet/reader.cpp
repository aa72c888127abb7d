#include "kubelet/reader.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "model/kubelet_settings.h"

namespace headroom {
namespace {

Result<ConfigFile> read_config_file(const HostRoot& root, const std::string& path, std::string name) {
  const auto text = root.read(path);
  if (!text) return Error{text.error().message};
  return ConfigFile{std::move(name), normalize_text(*text)};
}

// MicroK8s embeds the kubelet, and keeps its flags in a file.
std::vector<std::string> microk8s_arguments(const HostRoot& root) {
  std::string text = root.read("/var/snap/microk8s/current/args/kubelet").value_or("");
  for (const auto& [variable, value] :
       {std::pair<std::string_view, const char*>("${SNAP_COMMON}", "/var/snap/microk8s/common"),
        {"${SNAP_DATA}", "/var/snap/microk8s/current"}}) {
    for (std::size_t at = 0; (at = text.find(variable, at)) != std::string::npos;)
      text.replace(at, variable.size(), value);
  }
  return split_command_line(text).value_or({});
}

// So does k3s, which configures it with drop-ins and passes on its own --kubelet-arg values.
std::vector<std::string> k3s_arguments(const Process& process) {
  std::vector<std::string> arguments{"--config-dir=/var/lib/rancher/k3s/agent/etc/kubelet.conf.d"};
  const std::vector<std::string> own = process.arguments();
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto [flag, attached] = cut(own[i], '=');
    if (flag != "--kubelet-arg") continue;
    const std::string passed = attached.empty() && i + 1 < own.size() ? own[i + 1] : std::string(attached);
    arguments.push_back(passed.starts_with("--") ? passed : "--" + passed);
  }
  return arguments;
}

std::string identity_of(const Process& process) {
  constexpr std::size_t kStartTime = 22;
  const auto started = process.stat_field(kStartTime);
  return started ? fmt::format("{}@{}", process.pid(), *started) : "";
}

Result<v1::Kubelet> compare_configs(const ConfigLayers& loaded, const ConfigLayers& on_disk, int minor) {
  auto kubelet = effective_config(loaded, minor);
  if (!kubelet || loaded == on_disk) return kubelet;
  const auto next = effective_config(on_disk, minor);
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
      if (!file) return file.error();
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
    std::vector<std::string> arguments = name == "kubelet"    ? process.arguments()
                                         : name == "kubelite" ? microk8s_arguments(root_)
                                                              : k3s_arguments(process);
    if (arguments.empty()) continue;  // it is ending
    process_ = process;
    identity_ = identity_of(process);
    arguments_ = std::move(arguments);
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
        if (!drop_ins) return Error{drop_ins.error().message};
        layers.drop_ins = *drop_ins;
        return layers;
      });
}

Result<v1::Kubelet> KubeletReader::read(int kubernetes_minor) {
  follow_process();
  if (arguments_.empty() && named_config_.empty()) {
    if (!is_directory(root_.resolve(root_dir() + "/pods"))) return absence("no kubelet runs on this machine");
    return failure("no kubelet process is in sight; if it runs under another name, set kubeletConfig");
  }
  const auto on_disk = read_layers();
  // Without a process to follow, the files are all that we have.
  if (!loaded_ || arguments_.empty()) {
    if (!on_disk) return on_disk.error();
    loaded_ = *on_disk;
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
  kubelet->set_root_dir(printable(root_dir()));
  kubelet->set_workload_partitioning(partitioned_);
  return kubelet;
}

}  // namespace headroom
