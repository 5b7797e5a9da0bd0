// Array sections with gaps, from MPICH's mpi_f08. Its bindings describe such a section by a derived
// datatype. A reduction has one datatype for both arrays, and so they refuse it or read the wrong
// elements. The drop-in gives them contiguous copies, as the compiler does for the other bindings.
#include <mpi.h>

#if defined(MPICH) && !(defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0)

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <tuple>
#include <vector>

#include "mpi/pmpi/requests.hpp"
#include "mpi/pmpi/signature.hpp"

namespace upsweep::pmpi {
namespace {

/// GNU Fortran's, since version 8. Only `rank` dimensions are there.
struct array_descriptor {
  struct dimension {
    std::ptrdiff_t stride, lower, upper;

    [[nodiscard]] std::ptrdiff_t extent() const { return upper - lower + 1; }
  };

  std::byte* base;
  std::ptrdiff_t offset;
  std::size_t element_bytes;
  int version;
  unsigned char rank, type;
  short attribute;
  /// The bytes of a stride of 1.
  std::ptrdiff_t span;
  dimension dimensions[15];
};

/// False too for an empty array, and for one of assumed size, whose last extent is negative.
bool has_gaps(const void* argument) {
  const auto& array = *static_cast<const array_descriptor*>(argument);
  auto dense = static_cast<std::ptrdiff_t>(array.element_bytes);
  bool found = false;
  for (int d = 0; d < array.rank && array.base != nullptr; ++d) {
    const array_descriptor::dimension& each = array.dimensions[d];
    if (each.extent() <= 0) return false;
    found = found || (each.extent() > 1 && each.stride * array.span != dense);
    dense *= each.extent();
  }
  return found;
}

class contiguous_copy {
 public:
  /// If the array that `argument` describes has gaps, makes it describe a copy.
  void replace(void*& argument) {
    if (!has_gaps(argument)) return;
    const int rank = static_cast<array_descriptor*>(argument)->rank;
    std::memcpy(&section_, argument,
                offsetof(array_descriptor, dimensions) + rank * sizeof section_.dimensions[0]);
    std::ptrdiff_t count = 1;
    for (int d = 0; d < rank; ++d) count *= section_.dimensions[d].extent();
    const std::size_t bytes = section_.element_bytes;
    elements_.resize(count * bytes);
    for_each([&](std::byte* there, std::byte* here) { std::memcpy(here, there, bytes); });
    copy_ = section_;
    copy_.base = elements_.data();
    copy_.offset = -1;
    copy_.rank = 1;
    copy_.span = static_cast<std::ptrdiff_t>(bytes);
    copy_.dimensions[0] = {1, 1, count};
    argument = &copy_;
  }

  void write_back() {
    const std::size_t bytes = section_.element_bytes;
    for_each([&](std::byte* there, std::byte* here) { std::memcpy(there, here, bytes); });
  }

 private:
  template <class Copy>
  void for_each(Copy copy) {
    std::byte* here = elements_.data();
    if (!elements_.empty()) walk(section_.rank - 1, section_.base, here, copy);
  }

  template <class Copy>
  void walk(int d, std::byte* start, std::byte*& here, Copy& copy) {
    const array_descriptor::dimension along = section_.dimensions[d];
    for (std::ptrdiff_t i = 0; i < along.extent(); ++i) {
      std::byte* there = start + i * along.stride * section_.span;
      if (d != 0) {
        walk(d - 1, there, here, copy);
      } else {
        copy(there, std::exchange(here, here + section_.element_bytes));
      }
    }
  }

  array_descriptor section_{}, copy_{};
  std::vector<std::byte> elements_;
};

struct copied_sections final : pending {
  copied_sections() : pending(nullptr) {}

  int finish() override {
    if (!std::exchange(is_finished, true)) output.write_back();
    return MPI_SUCCESS;
  }
  [[nodiscard]] bool is_in_use() const override { return !is_finished; }

  contiguous_copy input, output;
  bool is_finished = false;
};

/// The input is the first argument. The last is an optional error code, and if `Starts` the one
/// before it is a request.
template <std::size_t Output, bool Starts, class... Pointers>
void call_binding(const fortran_binding& next, Pointers... given) noexcept {
  auto* const binding = reinterpret_cast<void (*)(Pointers...)>(next.function);
  std::array arguments{given...};
  if (!next.is_gnu || !(has_gaps(arguments[0]) || has_gaps(arguments[Output]))) {
    return binding(given...);
  }
  auto copies = std::make_unique<copied_sections>();
  copies->input.replace(arguments[0]);
  copies->output.replace(arguments[Output]);
  MPI_Fint own_code = MPI_SUCCESS;
  if (arguments.back() == nullptr) arguments.back() = &own_code;
  std::apply(binding, arguments);
  if (!Starts || *static_cast<MPI_Fint*>(arguments.back()) != MPI_SUCCESS) {
    copies->finish();
  } else {
    watch(MPI_Request_f2c(*static_cast<MPI_Fint*>(arguments.rbegin()[1])), std::move(copies));
  }
}

}  // namespace
}  // namespace upsweep::pmpi

#define UPSWEEP_POINTER(unused, i) void* a##i  // NOLINT(bugprone-macro-parentheses)

#define UPSWEEP_BINDING(symbol, arity, output, starts)                           \
  extern "C" void symbol(UPSWEEP_EACH_##arity(UPSWEEP_POINTER, )) {              \
    static const upsweep::pmpi::fortran_binding next(#symbol);                   \
    upsweep::pmpi::call_binding<output, starts>(next, UPSWEEP_ARGUMENTS(arity)); \
  }

#define UPSWEEP_SECTIONS(name, ...)                 \
  UPSWEEP_BINDING(mpi_##name##_f08ts_, __VA_ARGS__) \
  UPSWEEP_BINDING(mpi_##name##_f08ts_large_, __VA_ARGS__)

UPSWEEP_SECTIONS(reduce, 8, 1, false)
UPSWEEP_SECTIONS(allreduce, 7, 1, false)
UPSWEEP_SECTIONS(iallreduce, 8, 1, true)
UPSWEEP_SECTIONS(scan, 7, 1, false)
UPSWEEP_SECTIONS(exscan, 7, 1, false)
UPSWEEP_SECTIONS(reduce_scatter, 7, 1, false)
UPSWEEP_SECTIONS(reduce_scatter_block, 7, 1, false)
UPSWEEP_SECTIONS(allgather, 8, 3, false)
UPSWEEP_SECTIONS(alltoall, 8, 3, false)
UPSWEEP_SECTIONS(scatter, 9, 3, false)
UPSWEEP_SECTIONS(gather, 9, 3, false)

#endif
