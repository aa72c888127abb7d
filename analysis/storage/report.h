// The Report's part about disks.
#pragma once

#include "analysis/assessment.h"

namespace headroom {

v1::StorageReport make_storage_report(const Assessment& facts);

}  // namespace headroom
