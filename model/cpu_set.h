// A set of logical CPUs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/inlined_vector.h>

namespace headroom {

class CpuSet {
 public:
  static constexpr int kMaxCpus = 8192;  // the kernel's largest NR_CPUS

  CpuSet() = default;
  CpuSet(std::initializer_list<int> cpus);

  // A Linux CPU list such as "0-3,8".
  static std::optional<CpuSet> parse(std::string_view list);
  // Reads a list, or a mask such as "0x10f".
  static std::optional<CpuSet> parse_compact(std::string_view text);

  // Ignores an id outside 0 to kMaxCpus - 1.
  void add(int cpu);
  bool has(int cpu) const;
  int size() const;
  int count_in(const CpuSet& other) const;
  bool empty() const { return words_.empty(); }
  bool meets(const CpuSet& other) const { return count_in(other) > 0; }
  bool within(const CpuSet& other) const { return count_in(other) == size(); }
  std::vector<int> ids() const;
  std::string str() const;
  // The list or the mask, whichever is shorter.
  std::string compact() const;

  CpuSet& operator|=(const CpuSet& other);
  CpuSet& operator&=(const CpuSet& other);
  CpuSet& operator-=(const CpuSet& other);
  friend CpuSet operator|(CpuSet left, const CpuSet& right) { return std::move(left |= right); }
  friend CpuSet operator&(CpuSet left, const CpuSet& right) { return std::move(left &= right); }
  friend CpuSet operator-(CpuSet left, const CpuSet& right) { return std::move(left -= right); }
  bool operator==(const CpuSet&) const = default;

 private:
  std::uint64_t word(std::size_t index) const { return index < words_.size() ? words_[index] : 0; }
  CpuSet& trimmed();

  absl::InlinedVector<std::uint64_t, 4> words_;  // the last is never 0
};

}  // namespace headroom
