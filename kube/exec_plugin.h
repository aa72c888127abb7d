// Runs a kubeconfig's exec credential plugin. Internal to this folder.
#pragma once

#include "headroom/internal/v1/files.pb.h"
#include "kube/credentials.h"

namespace headroom {

// `access` describes the cluster, for a plugin that asks about it.
Result<IssuedCredential> run_exec_plugin(const internal::v1::Kubeconfig::Exec& exec, const ApiAccess& access,
                                         const std::atomic<bool>* stop);

}  // namespace headroom
