// Each adds its reasons to an answer. Internal to this folder.
#pragma once

#include "cluster/explain/explain.h"

namespace headroom {

using Answer = v1::PodExplanation;

// The first fix that is given stands.
void give_reason(Answer& answer, const std::string& code, const std::string& message, const std::string& fix);
void note_unreadable(const Cluster& cluster, Answer& answer);
Pod without_status(v1::Pod pod);

// The container ended badly, or is held back from its next start.
bool has_failed(const Termination& ended);

void explain_unscheduled(const PodToExplain& subject, const ClusterView& view, Answer& answer);
void explain_rejection(const PodToExplain& subject, const ClusterView& view, Answer& answer);
void explain_eviction(const PodToExplain& subject, const NodeEvidence& node, Answer& answer);
// What Kubernetes itself says of the pod and its node, which no answer may contradict.
void give_kubernetes_word(const PodToExplain& subject, const Cluster& cluster, Answer& answer);
// The findings that are about the pod, or that name it.
void give_findings(const NodeEvidence& node, Answer& answer);
// Empty unless a LimitRange gave the pod a limit of that resource.
std::string limit_range_behind(const PodToExplain& subject, std::string_view resource);
// Kills, crashes, throttling and resizes.
void explain_containers(const PodToExplain& subject, const NodeEvidence& node, std::optional<Instant> now,
                        Answer& answer);

}  // namespace headroom
