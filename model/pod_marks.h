// Which pods a report counts. Clocks cannot tell, and their UIDs would not fit, so each has a mark of three bytes.
#pragma once

#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace headroom {

using PodMark = std::uint32_t;

inline PodMark mark_of(std::string_view uid) {
  return static_cast<PodMark>(XXH64(uid.data(), uid.size(), 0) & 0xffffff);
}

inline std::string pack_marks(std::vector<PodMark> marks) {
  std::ranges::sort(marks);
  std::string bytes;
  for (const PodMark mark : marks)
    bytes += {static_cast<char>(mark >> 16), static_cast<char>(mark >> 8), static_cast<char>(mark)};
  return bytes;
}

// Sorted.
inline std::vector<PodMark> unpack_marks(std::string_view bytes) {
  const auto at = [&](std::size_t index) -> PodMark { return static_cast<unsigned char>(bytes[index]); };
  std::vector<PodMark> marks;
  for (std::size_t i = 0; i + 2 < bytes.size(); i += 3) marks.push_back(at(i) << 16 | at(i + 1) << 8 | at(i + 2));
  std::ranges::sort(marks);
  return marks;
}

}  // namespace headroom
