// libFuzzer's entry. HEADROOM_FUZZ_TARGET names the parser.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets.h"

namespace {

const headroom::FuzzTarget& chosen_target() {
  const char* name = std::getenv("HEADROOM_FUZZ_TARGET");
  for (const headroom::FuzzTarget& target : headroom::fuzz_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  std::fputs("Set HEADROOM_FUZZ_TARGET to the name of a folder in tests/fuzz/seeds.\n", stderr);
  std::_Exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const headroom::FuzzTarget& target = chosen_target();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
