#include "kubelet/embedded.h"

#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "kubelet/flags.h"

namespace headroom {
namespace {

// The few of k3s's settings that bear on its kubelet. Its files hold the cluster's token too.
struct K3sSettings {
  void set(std::string_view key, const std::string& value) {
    if (key == "kubelet-arg") kubelet.push_back(value.starts_with("--") ? value : "--" + value);
    if (key == "node-name") node_name = value;
    if (key == "data-dir") data_directory = value;
  }

  std::vector<std::string> kubelet;
  std::string node_name;
  std::string data_directory = "/var/lib/rancher/k3s";
};

// A later file replaces a list, unless its key ends in a plus.
void read_k3s_file(const HostRoot& root, const std::string& path, K3sSettings& settings) {
  for (const auto& [key, value] :
       Json::parse_document(normalize_text(root.read(path).value_or(""))).value_or({}).members()) {
    if (key == "kubelet-arg") settings.kubelet.clear();
    for (const Json& item : value.is_array() ? value.items() : std::vector{value})
      settings.set(split_once(key, '+').first, item.text());
  }
}

}  // namespace

std::vector<std::string> k3s_arguments(const HostRoot& root, const std::vector<std::string>& own) {
  const KubeletFlags flags(own);
  const std::string file = flags.value("config").empty() ? "/etc/rancher/k3s/config.yaml" : flags.value("config");
  K3sSettings settings;
  read_k3s_file(root, file, settings);
  if (const auto drop_ins = Directory::open(root.resolve(file + ".d"))) {
    for (const std::string& name : drop_ins->files()) {
      if (name.ends_with(".yaml") || name.ends_with(".yml"))
        read_k3s_file(root, fmt::format("{}.d/{}", file, name), settings);
    }
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!own[i].starts_with("--")) continue;
    const auto [key, attached] = split_once(std::string_view(own[i]).substr(2), '=');
    settings.set(key, attached.empty() && i + 1 < own.size() ? own[i + 1] : std::string(attached));
  }

  const KubeletFlags passed(settings.kubelet);
  const auto add_default = [&](const std::string& flag, const std::string& value) {
    if (passed.value(flag).empty() && !value.empty()) settings.kubelet.push_back(fmt::format("--{}={}", flag, value));
  };
  add_default("hostname-override", settings.node_name);
  if (const std::string drop_ins = settings.data_directory + "/agent/etc/kubelet.conf.d";
      is_directory(root.resolve(drop_ins))) {
    // k3s and RKE2 copy the user's own file and drop-ins there.
    std::erase_if(settings.kubelet, [](const std::string& flag) { return flag.starts_with("--config"); });
    settings.kubelet.push_back("--config-dir=" + drop_ins);
  } else {  // before 1.32
    add_default("eviction-hard", "imagefs.available<5%,nodefs.available<5%");
    add_default("eviction-minimum-reclaim", "imagefs.available=10%,nodefs.available=10%");
  }
  return settings.kubelet;
}

std::vector<std::string> microk8s_arguments(const HostRoot& root) {
  return split_command_line(root.read("/var/snap/microk8s/current/args/kubelet").value_or("")).value_or({});
}

}  // namespace headroom
