// One entry point for each parser, shared by the fuzzer and the unit tests.
#pragma once

#include <span>
#include <string_view>

namespace headroom {

struct FuzzTarget {
  std::string_view name;  // also its folder below seeds/
  // True if the parser took the input. Throws if what it made breaks a promise.
  bool (*run)(std::string_view input);
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace headroom
