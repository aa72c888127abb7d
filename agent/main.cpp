#include <absl/synchronization/mutex.h>
#include <malloc.h>
#include <sys/stat.h>

#include "agent/daemon.h"
#include "base/serve/log.h"

int main(int argc, char** argv) {
  using headroom::Level;
  ::umask(077);
  // By default each thread keeps a heap of its own, and the free memory in it.
  ::mallopt(M_ARENA_MAX, 2);
  // Freed chunks would wait in fast bins, to be merged at the next sample when they have left the cache.
  ::mallopt(M_MXFAST, 0);
  // Debian builds Abseil for debugging, so that each of gRPC's locks would update a graph.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  const auto settings = headroom::load_settings(argc, argv);
  if (!settings) {
    headroom::log(Level::kError, settings.error().message);
    return 2;
  }
  if (!*settings) return 0;
  const headroom::Status status = headroom::run_agent(**settings);
  if (!status) headroom::log(Level::kError, status.error().message);
  return status ? 0 : 1;
}
