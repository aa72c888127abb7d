// Reads the virtual size from a qcow2 header, which a pod or its guest may have forged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace headroom {

// The part of the header that versions 2 and 3 share.
inline constexpr std::size_t kQcow2HeaderBytes = 72;

// `header` is the start of a file. The result is positive; there is none unless the header is consistent.
std::optional<std::int64_t> parse_qcow2_virtual_bytes(std::string_view header);

}  // namespace headroom
