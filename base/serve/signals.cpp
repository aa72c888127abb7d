#include "base/serve/signals.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>

namespace headroom {
namespace {

std::atomic<bool> stop_signalled = false;
std::atomic<int> wake_fd = -1;

}  // namespace

const std::atomic<bool>& catch_stop_signals() {
  wake_fd = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  // A call into a hung mount or socket must not hold up a node's shutdown.
  std::signal(SIGALRM, [](int) { ::_exit(0); });
  for (const int number : {SIGTERM, SIGINT}) {
    std::signal(number, [](int) {
      if (!stop_signalled.exchange(true)) ::alarm(4);
      end_pause();
    });
  }
  for (const int number : {SIGHUP, SIGPIPE}) std::signal(number, SIG_IGN);
  return stop_signalled;
}

bool pause_unless_stopped(Seconds duration) {
  pollfd woken{wake_fd, POLLIN};
  eventfd_t count = 0;
  const double millis = std::ceil(std::clamp(duration.count(), 0.0, 3600.0) * 1000);
  if (!stop_signalled && ::poll(&woken, 1, static_cast<int>(millis)) > 0) ::eventfd_read(wake_fd, &count);
  return !stop_signalled;
}

void end_pause() { ::eventfd_write(wake_fd, 1); }

}  // namespace headroom
