#include <random>

#include "base/document/json.h"
#include "model/names.h"
#include "publish/node_patch.h"
#include "publish/publication.h"
#include "summary/annotation.h"

namespace headroom {
namespace {

using ConditionStatus = ConditionState::Status;

// A total: the scheduler itself subtracts what pods request of it.
std::optional<std::int64_t> advertised_exclusive_cpus(const Analysis& sample) {
  if (!sample.facts.cpu.exclusive_now || sample.node.gap_of(Source::kPodList)) return std::nullopt;
  return (Quantity::from_value(*sample.facts.cpu.exclusive_now) + sample.node.requested.value()[kExclusiveCpusResource])
      .value();
}

class NodeStatus final : public Publication {
 public:
  NodeStatus(bool extended_resource, unsigned seed, std::optional<v1::NodeSummary::Endpoint> endpoint)
      : extended_resource_(extended_resource), random_(seed), endpoint_(std::move(endpoint)) {}

  void update(const Analysis& sample) override {
    conditions_ = sample.finding_set.conditions;
    summary_ = summarize(sample, endpoint_);
    exclusive_cpus_ = advertised_exclusive_cpus(sample);
    unsent_ = true;
  }

  std::optional<ApiRequest> next(const v1::Node& node, Now now) override {
    if (waits_after_restart(node, now.steady)) return std::nullopt;
    const auto capacity = Quantity::parse(lookup(node.status().capacity(), kExclusiveCpusResource));
    const auto shown = capacity ? std::optional(capacity->value()) : std::nullopt;
    NodeStatusUpdate wanted;
    if (extended_resource_) wanted.exclusive_cpus = exclusive_cpus_ ? exclusive_cpus_ : shown;
    for (std::size_t i = 0; i < conditions_.size(); ++i) wanted.conditions.push_back(resolve(i, node, now.wall));
    // A heartbeat vouches for a new sample. Comparing with the Node as well shows a Node that was made anew, and a
    // resource that the kubelet zeroed. After a step of the clock the last heartbeat would seem stale.
    const bool stepped = published_ && std::chrono::abs((now.wall - published_->time.wall) -
                                                        (now.steady - published_->time.steady)) > 1min;
    const bool due = !published_ || (unsent_ && stepped) || (unsent_ && now.steady >= heartbeat_due_) ||
                     wanted.exclusive_cpus != shown || wanted.conditions != published_->update.conditions ||
                     !has_key(node.metadata().annotations(), kReportAnnotation) ||
                     differs_much(published_->summary, summary_, now.wall);
    if (!due) return std::nullopt;
    wanted.annotation = to_json(summary_, JsonStyle::kAnswerLine);
    sending_ = {std::move(wanted), summary_, now};
    return status_patch(node, sending_.update, now.wall);
  }

  Status finish(const ApiReply& reply, Uptime now) override {
    HEADROOM_TRY(reply.outcome());
    published_ = std::move(sending_);
    unsent_ = false;
    heartbeat_due_ = now + 5min * std::uniform_real_distribution(1.0, 1.2)(random_);
    return {};
  }

 private:
  struct Published {
    NodeStatusUpdate update;
    v1::NodeSummary summary;
    Now time;
  };

  // What the Node says stands until the findings have settled again, unless there is news.
  bool waits_after_restart(const v1::Node& node, Uptime now) {
    const auto any = [&](ConditionStatus status) {
      return std::ranges::count(conditions_, status, &ConditionState::status) > 0;
    };
    if (published_ || !any(ConditionStatus::kSettling) || any(ConditionStatus::kTrue) || !has_published_status(node))
      return false;
    if (heartbeat_due_ == Uptime()) heartbeat_due_ = now + 1min;
    return now < heartbeat_due_;
  }

  NodeCondition resolve(std::size_t index, const v1::Node& node, Instant now) const {
    constexpr Spellings<ConditionStatus, 4> kStatuses{{"True", "False", "Unknown", "Unknown"}};
    const ConditionState& state = conditions_[index];
    NodeCondition condition =
        state.status == ConditionStatus::kSettling && published_
            ? published_->update.conditions[index]
            : NodeCondition{state.kind->type, kStatuses[state.status], state.reason, state.message};
    const v1::Condition* shown = find_condition(node.status().conditions(), condition.type);
    const bool unchanged =
        shown != nullptr && shown->status() == condition.status && !shown->last_transition_time().empty();
    condition.transition_time = unchanged ? shown->last_transition_time() : format_instant(now);
    return condition;
  }

  bool extended_resource_;
  std::minstd_rand random_;
  std::optional<v1::NodeSummary::Endpoint> endpoint_;
  std::vector<ConditionState> conditions_;
  v1::NodeSummary summary_;
  std::optional<std::int64_t> exclusive_cpus_;
  bool unsent_ = false;
  std::optional<Published> published_;
  Published sending_;
  Uptime heartbeat_due_;
};

}  // namespace

std::unique_ptr<Publication> publish_node_status(bool extended_resource, unsigned seed,
                                                 std::optional<v1::NodeSummary::Endpoint> endpoint) {
  return std::make_unique<NodeStatus>(extended_resource, seed, std::move(endpoint));
}

}  // namespace headroom
