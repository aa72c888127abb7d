#include "model/workload.h"

#include <fmt/core.h>

#include "base/text.h"
#include "model/subjects.h"

namespace headroom {
namespace {

bool is_made_of(std::string_view word, std::string_view letters) {
  return word.find_first_not_of(letters) == std::string_view::npos;
}

// Empty for a word that differs from run to run.
std::string_view lasting_part(std::string_view word) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::string_view kGenerated = "bcdfghjklmnpqrstvwxz2456789";  // the alphabet of generateName
  if (word.size() >= 5 && is_made_of(word, kGenerated)) return {};
  if (word.find_first_of(kDigits) == std::string_view::npos) return word;
  if (is_made_of(word, "0123456789abcdef")) return {};
  word = word.substr(0, word.find_last_not_of(kDigits) + 1);
  return word.find_first_of(kDigits) == std::string_view::npos ? word : "";
}

}  // namespace

std::string name_stem(std::string_view name) {
  std::vector<std::string> words;
  for (const std::string_view word : split(name, '-')) {
    if (const std::string_view part = lasting_part(word); !part.empty()) words.emplace_back(part);
  }
  return join(words, "-");
}

std::string workload_key(const Pod& pod) {
  constexpr std::size_t kMostBytes = 200;
  const std::string_view ns = namespace_of(pod.metadata());
  for (const char* kind : {"Deployment", "StatefulSet", "DaemonSet", "VirtualMachine"}) {
    if (const std::string_view name = workload_name_of(pod.metadata(), kind); !name.empty())
      return shorten(fmt::format("{}/{}:{}", ns, kind, name), kMostBytes);
  }
  const v1::OwnerReference* owner = controller_of(pod.metadata());
  std::string key = fmt::format("{}/{}", ns, name_stem(owner != nullptr ? owner->name() : pod.metadata().name()));
  for (const Container& container : pod.containers) key += "+" + name_stem(container.name());
  return shorten(key, kMostBytes);
}

}  // namespace headroom
