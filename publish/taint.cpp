#include "publish/node_patch.h"
#include "publish/publication.h"

namespace headroom {
namespace {

// An eviction ends the forecast at once, but the kubelet reports its pressure only every 10 s. A pod that was scheduled
// in between would be rejected.
constexpr Seconds kUntilKubeletsTaint = 30s;

class ForecastTaint final : public Publication {
 public:
  explicit ForecastTaint(bool enabled) : enabled_(enabled) {}

  // While the forecast is unknown, the taint stays as it is.
  void update(const Analysis& sample) override {
    const ConditionState& disk =
        *std::ranges::find(sample.finding_set.conditions, std::string_view("DiskPressureForecast"),
                           [](const ConditionState& each) { return each.kind->type; });
    wanted_ = enabled_ && disk.status == ConditionState::Status::kTrue && !disk.silenced;
    if (enabled_ && disk.status == ConditionState::Status::kUnknown) wanted_.reset();
    if (wanted_ == true) was_wanted_ = true;
  }

  std::optional<ApiRequest> next(const v1::Node& node, Now now) override {
    if (wanted_ == false && std::exchange(was_wanted_, false)) kept_until_ = now.steady + kUntilKubeletsTaint;
    if (wanted_ == false && now.steady < kept_until_) return std::nullopt;
    return wanted_ && *wanted_ != has_forecast_taint(node) ? std::optional(taint_patch(node, *wanted_)) : std::nullopt;
  }

 private:
  bool enabled_;
  std::optional<bool> wanted_;
  bool was_wanted_ = false;
  Uptime kept_until_{};
};

}  // namespace

std::unique_ptr<Publication> publish_taint(bool wanted) { return std::make_unique<ForecastTaint>(wanted); }

}  // namespace headroom
