#include "collect/configz.h"

#include "collect/sources.h"
#include "kube/client.h"
#include "kubelet/config.h"
#include "model/cpu_set.h"
#include "model/resources.h"

namespace headroom {
namespace {

Result<v1::Kubelet> fetch_configz(const CollectorOptions& options, int minor) {
  if (!options.credentials) return failure("kubeletUrl needs credentials");
  auto access = options.credentials->current(options.stop);
  if (!access) return access.error();
  access->server = options.kubelet_url;
  access->tls_server_name = access->proxy_url = "";
  access->skip_verification = false;
  if (!options.kubelet_ca.empty()) {
    HEADROOM_TRY(store_in(HostRoot(options.host_root).read(options.kubelet_ca), [&] { return &access->ca_pem; }));
  }
  const ApiReply reply = ApiClient(nullptr).send(*access, {.path = "/configz", .timeout = 3s, .stop = options.stop});
  if (!reply.ok()) return Error{reply.problem()};
  return effective_config({.file = ConfigFile{"configz", reply.body}}, minor);
}

// Only these decide whether a checkpoint survives a restart. Other values differ in spelling alone.
bool differs_for_checkpoint(const v1::KubeletConfiguration& left, const v1::KubeletConfiguration& right) {
  return left.cpu_manager_policy() != right.cpu_manager_policy() ||
         left.memory_manager_policy() != right.memory_manager_policy() ||
         CpuSet::parse(left.reserved_system_cpus()) != CpuSet::parse(right.reserved_system_cpus()) ||
         sorted(left.cpu_manager_policy_options()) != sorted(right.cpu_manager_policy_options());
}

}  // namespace

Status ConfigzReader::read(const CollectorOptions& options, int kubernetes_minor, v1::Snapshot& snapshot) {
  if (options.kubelet_url.empty()) return absence("kubeletUrl is not set");
  if (!reported_ || uptime() - asked_at_ >= 1min) {
    reported_ = fetch_configz(options, kubernetes_minor);
    asked_at_ = uptime();
  }
  if (!reported_) return Error{reported_.error().message};
  const bool has_files = snapshot.has_kubelet();
  v1::Kubelet& kubelet = *snapshot.mutable_kubelet();
  if (has_files && !kubelet.flags_hidden() && !kubelet.has_config_after_restart() &&
      (!kubelet.edited_path().empty() || differs_for_checkpoint(kubelet.config(), reported_->config()))) {
    *kubelet.mutable_config_after_restart() = kubelet.config();
  }
  if (!has_files) kubelet.set_file_settings(reported_->file_settings());
  kubelet.set_flags_hidden(false);
  kubelet.clear_edited_path();
  *kubelet.mutable_config() = reported_->config();
  *kubelet.mutable_value_sources() = reported_->value_sources();
  return {};
}

}  // namespace headroom
