// One line on a terminal's standard error, which appears only if the wait is long.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/clock.h"

namespace headroom {

class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

  void show(const std::string& text) {
    if (!terminal_ || uptime() < next_) return;
    std::fputs(("\r\x1b[K" + text).c_str(), stderr);
    shown_ = true;
    next_ = uptime() + 200ms;
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) == 1;
  bool shown_ = false;
  Uptime next_ = uptime() + 500ms;
};

}  // namespace headroom
