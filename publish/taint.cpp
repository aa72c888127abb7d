#include "publish/node_patch.h"
#include "publish/publication.h"

namespace headroom {
namespace {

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
  }

  std::optional<ApiRequest> next(const v1::Node& node, Now /*now*/) override {
    return wanted_ && *wanted_ != has_forecast_taint(node) ? std::optional(taint_patch(node, *wanted_)) : std::nullopt;
  }

 private:
  bool enabled_;
  std::optional<bool> wanted_;
};

}  // namespace

std::unique_ptr<Publication> publish_taint(bool wanted) { return std::make_unique<ForecastTaint>(wanted); }

}  // namespace headroom
