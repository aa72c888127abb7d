#include "model/cpu_set.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "base/text.h"

namespace headroom {

CpuSet::CpuSet(std::initializer_list<int> cpus) {
  for (const int cpu : cpus) add(cpu);
}

std::optional<CpuSet> CpuSet::parse(std::string_view list) {
  constexpr std::size_t kLongestList = std::size_t{6} * kMaxCpus;
  CpuSet set;
  if (list.size() > kLongestList) return std::nullopt;
  if (trim(list).empty()) return set;
  for (const std::string_view range : split(list, ',')) {
    const auto [from, to] = split_once(range, '-');
    const auto first = parse_int(from);
    const auto last = contains(range, "-") ? parse_int(to) : first;
    if (!first || !last || *first > *last || *last >= kMaxCpus) return std::nullopt;
    set.add(static_cast<int>(*last));
    for (auto cpu = *first; cpu < *last; cpu = cpu / 64 * 64 + 64) {  // a word at a time
      const auto top = std::min<std::int64_t>(*last - cpu / 64 * 64, 63);
      set.words_[static_cast<std::size_t>(cpu / 64)] |= ~std::uint64_t{0} << cpu % 64 & ~std::uint64_t{0} >> (63 - top);
    }
  }
  return set;
}

std::optional<CpuSet> CpuSet::parse_compact(std::string_view text) {
  if (!text.starts_with("0x")) return parse(text);
  CpuSet set;
  for (text.remove_prefix(2); !text.empty();) {
    const std::size_t digits = std::min<std::size_t>(text.size(), 16);
    const auto [end, error] = std::from_chars(text.end() - digits, text.end(), set.words_.emplace_back(), 16);
    if (error != std::errc() || end != text.end() || set.words_.size() > kMaxCpus / 64) return std::nullopt;
    text.remove_suffix(digits);
  }
  return set.trimmed();
}

std::string CpuSet::compact() const {
  std::string mask = "0x";
  for (std::size_t i = words_.size(); i-- > 0;)
    mask += fmt::format("{:0{}x}", words_[i], i + 1 < words_.size() ? 16 : 1);
  const std::string list = str();
  return list.size() <= std::max<std::size_t>(mask.size(), 16) ? list : mask;
}

void CpuSet::add(int cpu) {
  if (cpu < 0 || cpu >= kMaxCpus) return;
  const auto index = static_cast<std::size_t>(cpu / 64);
  if (index >= words_.size()) words_.resize(index + 1);
  words_[index] |= std::uint64_t{1} << (cpu % 64);
}

bool CpuSet::has(int cpu) const {
  return cpu >= 0 && (word(static_cast<std::size_t>(cpu / 64)) >> (cpu % 64) & 1) != 0;
}

int CpuSet::size() const { return count_in(*this); }

int CpuSet::count_in(const CpuSet& other) const {
  int count = 0;
  for (std::size_t i = 0; i < words_.size(); ++i) {
    if (const std::uint64_t both = words_[i] & other.word(i); both != 0) count += std::popcount(both);
  }
  return count;
}

std::vector<int> CpuSet::ids() const {
  std::vector<int> all;
  for (std::size_t i = 0; i < words_.size(); ++i) {
    for (std::uint64_t rest = words_[i]; rest != 0; rest &= rest - 1) {
      all.push_back(static_cast<int>(i) * 64 + std::countr_zero(rest));
    }
  }
  return all;
}

std::string CpuSet::str() const {
  std::string list;
  for (const int cpu : ids()) {
    if (!has(cpu - 1)) {
      list += fmt::format("{}{}", list.empty() ? "" : ",", cpu);
    } else if (!has(cpu + 1)) {
      list += fmt::format("-{}", cpu);
    }
  }
  return list;
}

CpuSet& CpuSet::operator|=(const CpuSet& other) {
  if (other.words_.size() > words_.size()) words_.resize(other.words_.size());
  for (std::size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

CpuSet& CpuSet::operator&=(const CpuSet& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.word(i);
  return trimmed();
}

CpuSet& CpuSet::operator-=(const CpuSet& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.word(i);
  return trimmed();
}

CpuSet& CpuSet::trimmed() {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
  return *this;
}

}  // namespace headroom
