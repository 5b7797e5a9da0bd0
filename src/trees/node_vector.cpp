#include <upsweep/trees/node_vector.hpp>

#include <sys/mman.h>

#include <algorithm>

namespace upsweep::detail {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
// Two cache lines: the widest node, and the pair that processors fetch together.
constexpr std::size_t least_node_alignment = 128;

std::align_val_t node_alignment(std::size_t bytes, std::size_t needed) {
  return std::align_val_t{
      std::max(needed, bytes >= huge_page_bytes ? huge_page_bytes : least_node_alignment)};
}

}  // namespace

void* allocate_nodes(std::size_t bytes, std::size_t alignment) {
  void* nodes = ::operator new(bytes, node_alignment(bytes, alignment));
#ifdef MADV_HUGEPAGE
  if (bytes >= huge_page_bytes) madvise(nodes, bytes, MADV_HUGEPAGE);  // a hint: failing is fine
#endif
  return nodes;
}

void free_nodes(void* nodes, std::size_t bytes, std::size_t alignment) noexcept {
  ::operator delete(nodes, node_alignment(bytes, alignment));
}

}  // namespace upsweep::detail
