#include "agent/footprint.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>

namespace headroom {
namespace {

// An object with text relocations has written to its read-only pages, which would be lost.
bool has_text_relocations(const dl_phdr_info& object, const ElfW(Phdr) & segment) {
  if (segment.p_type != PT_DYNAMIC) return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
  for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_TEXTREL || (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_TEXTREL) != 0)) return true;
  }
  return false;
}

int forget_read_only_pages(dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  if (std::ranges::any_of(segments, [&](const auto& each) { return has_text_relocations(*object, each); })) return 0;
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    // Only whole pages: one at either end may be shared with writable data.
    const std::uintptr_t start = (object->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
    const std::uintptr_t end = (object->dlpi_addr + segment.p_vaddr + segment.p_filesz) / page * page;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (start < end) ::madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void forget_startup_code() { ::dl_iterate_phdr(forget_read_only_pages, nullptr); }

void release_free_memory() { ::malloc_trim(0); }

}  // namespace headroom
