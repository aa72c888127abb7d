#include "base/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

TEST_CASE("each fuzz target takes its seeds, and keeps its promises when they are cut or spoiled") {
  constexpr std::size_t kMostCuts = 40;
  const Directory seeds = must(Directory::open(HEADROOM_TESTS_DIR "/fuzz/seeds"));
  CHECK(seeds.subdirectories().size() == fuzz_targets().size());
  for (const FuzzTarget& target : fuzz_targets()) {
    const Directory folder = must(seeds.child(std::string(target.name)));
    for (const std::string& name : folder.files()) {
      INFO(target.name, "/", name);
      const std::string seed = must(folder.read(name));
      CHECK(target.run(seed));
      for (std::size_t at = 0; at < seed.size(); at += seed.size() / kMostCuts + 1) {
        CHECK_NOTHROW(target.run(seed.substr(0, at)));
        CHECK_NOTHROW(target.run(std::string(seed).replace(at, 1, "9")));
      }
    }
  }
}

}  // namespace
}  // namespace headroom
