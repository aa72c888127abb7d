// The agent: samples the node, and hands each sample to those that present it.
#pragma once

#include "agent/config.h"

namespace headroom {

// Until SIGTERM or SIGINT. Call it before any thread starts.
Status run_agent(const Settings& settings);

}  // namespace headroom
