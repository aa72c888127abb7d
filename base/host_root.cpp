#include "base/host_root.h"

#include <array>
#include <climits>

#include "base/file.h"
#include "base/text.h"

namespace headroom {

HostRoot::HostRoot(std::string directory) : prefix_(std::move(directory)) {
  while (prefix_.ends_with('/')) prefix_.pop_back();
}

std::string HostRoot::resolve(std::string_view host_path) const {
  int links_left = 40;  // the kernel's limit
  std::string done;
  std::string todo(host_path);
  while (!todo.empty()) {
    const auto [head, tail] = split_once(todo, '/');
    const std::string name(head);
    todo = std::string(tail);
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      done.resize(done.empty() ? 0 : done.rfind('/'));
      continue;
    }
    const std::string next = fmt::format("{}/{}", done, name);
    std::array<char, PATH_MAX> target;
    const ssize_t size = links_left > 0 ? ::readlink(plain(next).c_str(), target.data(), target.size()) : -1;
    if (size <= 0) {
      done = next;
      continue;
    }
    --links_left;
    if (target[0] == '/') done.clear();
    todo = fmt::format("{}/{}", std::string_view(target.data(), static_cast<std::size_t>(size)), todo);
  }
  return plain(done.empty() ? "/" : done);
}

Result<std::string> HostRoot::read(std::string_view host_path) const { return read_file(resolve(host_path)); }

}  // namespace headroom
