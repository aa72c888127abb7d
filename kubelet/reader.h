// Finds the running kubelet, and reads the files that configure it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/guard.h"
#include "base/host_root.h"
#include "base/process.h"
#include "kubelet/config.h"

namespace headroom {

// The *.conf files below a directory, in the kubelet's order. `label` stands for the directory in their names.
Result<std::vector<ConfigFile>> read_drop_ins(const HostRoot& root, const std::string& directory,
                                              const std::string& label);

class KubeletReader {
 public:
  // The host's paths, each empty unless the user named it.
  KubeletReader(HostRoot root, std::string root_dir, std::string config_file);

  // What the running kubelet loaded, as far as we saw; while it is down, what it last ran with. The error is `absent`
  // on a machine with no trace of a kubelet. k3s erases its command line, but leaves it in an annotation of the Node.
  Result<v1::Kubelet> read(int kubernetes_minor, std::string_view k3s_annotation = {});

  void follow_process();
  // The accessors below hold even when `read` fails.
  v1::Snapshot::KubeletProcess process_state() const;
  std::string root_dir() const;
  std::string hostname_override() const { return KubeletFlags(arguments_).value("hostname-override"); }

 private:
  Result<ConfigLayers> read_layers();
  // The first path that was changed after the kubelet started, or nothing.
  std::string find_edit(const ConfigLayers& layers);

  HostRoot root_;
  std::string named_root_dir_;
  std::string named_config_;
  HangGuard guard_;

  std::optional<Process> process_;
  std::string identity_;  // tells a restarted kubelet from the last
  std::vector<std::string> arguments_;
  std::optional<ConfigLayers> loaded_;  // as first seen under this kubelet
  std::optional<Instant> started_at_;
  std::string edited_path_;  // as of `loaded_`
  bool partitioned_ = false;
  bool is_k3s_ = false;
  std::vector<std::string> k3s_own_;

  // Parsing is skipped while nothing changes.
  std::optional<std::tuple<ConfigLayers, ConfigLayers, int>> parsed_from_;
  Result<v1::Kubelet> parsed_ = Error();
};

}  // namespace headroom
