#include "base/serve/signals.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

namespace headroom {
namespace {

std::atomic<bool> stop_signalled = false;

}  // namespace

const std::atomic<bool>& catch_stop_signals() {
  // A call into a hung mount or socket must not hold up a node's shutdown.
  std::signal(SIGALRM, [](int) { ::_exit(0); });
  for (const int number : {SIGTERM, SIGINT}) {
    std::signal(number, [](int) {
      if (!stop_signalled.exchange(true)) ::alarm(4);
    });
  }
  for (const int number : {SIGHUP, SIGPIPE}) std::signal(number, SIG_IGN);
  return stop_signalled;
}

bool pause_unless_stopped(Seconds duration) {
  const timespec timeout{0, static_cast<long>(std::clamp(duration.count(), 0.0, 0.999) * 1e9)};
  if (!stop_signalled) ::nanosleep(&timeout, nullptr);
  return !stop_signalled;
}

}  // namespace headroom
