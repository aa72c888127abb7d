#include "storage/usage/directory_table.h"

#include <climits>

namespace headroom {

namespace {

// A root gets less than all, so that one huge root does not shut out the ordinary ones.
constexpr std::int64_t kBytesPerRoot = 6 << 20;
constexpr std::int64_t kBytesPerTracker = 9 << 20;

// A short name lies in the string itself.
std::int64_t heap_bytes(std::string_view name) { return name.size() < 16 ? 0 : std::ssize(name) + 16; }

}  // namespace

bool DirectoryTable::full() const { return bytes_ >= kBytesPerRoot || ledger_.directory_bytes >= kBytesPerTracker; }

bool DirectoryTable::has_ample_room(std::int64_t directories) const {
  return 2 * directories * (std::int64_t{sizeof(DirectoryNode)} + NAME_MAX + 16) <
         std::min(kBytesPerRoot, kBytesPerTracker - ledger_.directory_bytes);
}

void DirectoryTable::charge(std::int64_t bytes) {
  bytes_ += bytes;
  ledger_.directory_bytes += bytes;
}

void DirectoryTable::rename(DirectoryId id, std::string_view name) {
  if (nodes_[id].name == name) return;
  charge(heap_bytes(name) - heap_bytes(nodes_[id].name));
  std::string(name).swap(nodes_[id].name);
}

DirectoryId DirectoryTable::add(DirectoryId parent, std::string_view name, std::uint64_t inode) {
  DirectoryId id = first_free_;
  if (id == kNoDirectory) {
    id = static_cast<DirectoryId>(nodes_.size());
    nodes_.emplace_back();
    charge(sizeof(DirectoryNode));
  } else {
    first_free_ = nodes_[id].next_sibling;
  }
  DirectoryNode& node = nodes_[id];
  rename(id, name);
  node.inode = inode;
  node.parent = parent;
  node.depth = nodes_[parent].depth + 1;
  node.next_sibling = nodes_[parent].first_child;
  if (node.next_sibling != kNoDirectory) nodes_[node.next_sibling].previous_sibling = id;
  nodes_[parent].first_child = id;
  ++size_;
  ++ledger_.directories;
  return id;
}

DiskAmount DirectoryTable::remove(DirectoryId id) {
  DiskAmount held;
  for (DirectoryId at = id;;) {
    while (nodes_[at].first_child != kNoDirectory) at = nodes_[at].first_child;
    const DirectoryId parent = nodes_[at].parent;
    held += nodes_[at].own;
    release_leaf(at);
    if (at == id) return held;
    at = parent;
  }
}

void DirectoryTable::release_leaf(DirectoryId id) {
  DirectoryNode& node = nodes_[id];
  if (node.next_sibling != kNoDirectory) nodes_[node.next_sibling].previous_sibling = node.previous_sibling;
  if (node.previous_sibling != kNoDirectory) {
    nodes_[node.previous_sibling].next_sibling = node.next_sibling;
  } else {
    nodes_[node.parent].first_child = node.next_sibling;
  }
  const std::uint32_t generation = node.generation + 1;
  rename(id, "");
  node = {};
  node.generation = generation;
  node.next_sibling = first_free_;
  first_free_ = id;
  --size_;
  --ledger_.directories;
}

DirectoryId DirectoryTable::find_child(DirectoryId parent, std::string_view name) const {
  constexpr std::int64_t kComparisonsPerWork = 128;
  std::int64_t comparisons = 0;
  DirectoryId id = nodes_[parent].first_child;
  for (; id != kNoDirectory && nodes_[id].name != name; id = nodes_[id].next_sibling) ++comparisons;
  ledger_.work += comparisons / kComparisonsPerWork;
  return id;
}

std::string DirectoryTable::path_of(DirectoryId directory, std::string_view name) const {
  std::string path(name);
  for (DirectoryId id = directory; id != kTopDirectory; id = nodes_[id].parent) {
    if (path.size() > PATH_MAX) return ".../" + path;
    path.insert(0, nodes_[id].name + '/');
  }
  return path;
}

}  // namespace headroom
