// What `explain` is asked about, with the texts that are kept of no other object.
#pragma once

#include "base/instant.h"
#include "model/pod.h"

namespace headroom {

// How a container ended the last time.
struct Termination {
  std::string container;
  std::string reason;
  std::int64_t exit_code = 0;
  std::optional<Instant> finished;
  std::int64_t restarts = 0;
  bool runs_again = false;
  bool backs_off = false;  // CrashLoopBackOff
  bool loops = false;      // it is meant to keep running, and has been restarted often
};

// A condition's, or an Event's.
struct ReasonAndMessage {
  std::string reason;
  std::string message;
};

struct PodToExplain {
  v1::Pod pod;
  std::string kubelet_message;
  std::string scheduler_message;
  ReasonAndMessage waiting;                 // of the first container that waits
  std::optional<ReasonAndMessage> unready;  // its Ready condition, while that is not True
  std::optional<Instant> ready_since;
  std::optional<ReasonAndMessage> warning;  // its latest Event of the type Warning
  std::optional<Instant> warned_at;
  std::string replacement;   // a ready pod of the same workload, where this one has ended
  std::string limit_ranger;  // what a LimitRange set in it, in the API server's words
  std::vector<Termination> terminations;
  std::optional<ReasonAndMessage> disruption;  // the control plane ended it
  std::vector<ReasonAndMessage> resizes;       // that wait, or have failed
};

struct WorkloadToExplain {
  std::string kind;
  v1::ObjectMeta metadata;
  Result<Pod> pod_template = absence("its object was not read");
  int replicas = 0;  // that it should have now
  bool complete = false;
  std::optional<ReasonAndMessage> failed;  // it has given up
  bool stalled = false;                    // its rollout has passed its deadline
  // What its controller got from the API server. A condition goes when it is over, and an Event stays.
  std::string refusal_now;
  std::string last_refusal;
  std::vector<PodToExplain> pods;
};

// The name of the workload of that kind to which the pod belongs. Empty if there is none.
std::string_view workload_name_of(const v1::ObjectMeta& pod, std::string_view kind);
// The same for the object that makes its pods: a Deployment's ReplicaSet, a VM's instance, or the workload itself.
std::string_view workload_name_of(std::string_view owner_kind, std::string_view owner_name, std::string_view kind);

}  // namespace headroom
