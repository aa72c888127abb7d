// Every rule that differs between releases of KubeVirt, with the first that has it.
#pragma once

#include "model/version.h"

namespace headroom::kubevirt_since {

inline constexpr Version kOldestKnown{1, 4, 0};
inline constexpr Version kLargerVirtqemud{1, 4, 1};
inline constexpr Version kTpmCanBeDisabled{1, 4, 1};  // but for 1.5.0
inline constexpr Version kLargerVirtlogd{1, 5, 0};
inline constexpr Version kAutomaticLimits{1, 5, 0};
inline constexpr Version kWebhookPrecedesBudgets{1, 5, 0};
inline constexpr Version kFeatureLabelsAreTrue{1, 5, 0};
inline constexpr Version kMachineTypeLabel{1, 5, 1};
inline constexpr Version kIoThreadsCounted{1, 5, 2};
inline constexpr Version kRatioCoversGuaranteed{1, 5, 3};
inline constexpr Version kLargerVideo{1, 6, 0};
inline constexpr Version kConsoleLogIsSidecar{1, 6, 0};
inline constexpr Version kMemoryRequestNotStored{1, 6, 4};
inline constexpr Version kVendorLabel{1, 6, 4};  // but for 1.7.0
inline constexpr Version kCpuManagerLabelHasDomain{1, 8, 0};
inline constexpr Version kBetaGatesOn{1, 9, 0};
inline constexpr Version kTdxDevice{1, 9, 0};
inline constexpr Version kFirstUnknown{1, 10, 0};

}  // namespace headroom::kubevirt_since
