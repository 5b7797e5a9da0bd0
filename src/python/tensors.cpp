// What upsweep.torch calls. Tensors come as DLPack capsules, so nothing here links to PyTorch.
//
// The outputs are new, and not empty. The inputs are checked against them, since anyone may call
// the operators in torch.ops.upsweep.
#include "algorithms/recurrences/tensors.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>

#include <upsweep/detail/simd/memory.hpp>

#include "parallel/openmp.hpp"
#include "python/module.hpp"

namespace upsweep::python {
namespace {

using capsule = nb::ndarray<nb::device::cpu>;
using detail::recurrence::tensor;

// Null if PyTorch was built without OpenMP. Written once, under the GIL.
decltype(parallel::openmp_threads::region) openmp_region = nullptr;

element_type type_of(const capsule& x) {
  using code = nb::dlpack::dtype_code;
  const auto kind = static_cast<code>(x.dtype().code);
  if (kind == code::Bfloat) return element_of<bfloat16>;
  const auto type = detail::find_element(kind == code::Float     ? 'f'
                                         : kind == code::Complex ? 'c'
                                         : kind == code::Int     ? 'i'
                                         : kind == code::UInt    ? 'u'
                                         : kind == code::Bool    ? 'b'
                                                                 : '?',
                                         x.itemsize());
  require_kernel(type.has_value());
  return *type;
}

tensor view_of(const capsule& x) {
  shape_type shape(x.ndim());
  detail::short_list<std::ptrdiff_t> strides(x.ndim());
  for (std::size_t k = 0; k < x.ndim(); ++k) {
    shape[k] = x.shape(k);
    strides[k] = shape[k] > 1 ? x.stride(k) : 0;
  }
  return {{x.data(), type_of(x)}, {shape, strides}};
}

std::optional<tensor> view_of(const std::optional<capsule>& x) {
  return x ? std::optional(view_of(*x)) : std::nullopt;
}

/// Its first element along `axis` is the last of `x` if `reverse`.
tensor view_of(const capsule& x, std::size_t axis, bool reverse) {
  if (axis >= x.ndim()) throw nb::index_error("upsweep: the tensor has no such dim");
  return reverse ? view_of(x).flipped(axis) : view_of(x);
}

/// The same for a new result. Clearing its pages one by one would take longer than the work, so
/// this asks for huge ones, as NumPy does.
tensor result_of(const capsule& y, std::size_t axis, bool reverse) {
  simd::prefer_huge_pages(y.data(), y.nbytes());
  return view_of(y, axis, reverse);
}

/// Which operand of a recurrence a tensor is.
enum class role : std::uint8_t { terms, factors, initial };

void check_operand(const capsule& x, role kind, const capsule& result, std::size_t axis) {
  bool fits = x.ndim() == result.ndim();
  for (std::size_t k = 0; fits && k < x.ndim(); ++k) {
    fits = x.shape(k) == (kind == role::initial && k == axis ? 1 : result.shape(k));
  }
  if (!fits && (kind != role::initial || x.ndim() > 0))
    throw nb::value_error("upsweep: the operands' shapes do not match");
  const element_type own = type_of(x), stored = type_of(result);
  const bool widened = kind != role::terms && stored.size == 2 && own == element_of<float>;
  require_kernel((stored.kind == 'f' || stored.kind == 'c') && (own == stored || widened));
}

/// Runs `work(limit)` on `count` of PyTorch's own threads.
void on_threads(int count, std::size_t elements, detail::function_ref<void(threads)> work) {
  const parallel::openmp_threads lent{openmp_region, static_cast<unsigned>(count)};
  without_gil(elements, [&] {
    const parallel::openmp_threads::scope scope(openmp_region != nullptr ? &lent : nullptr);
    work(threads(count));
  });
}

void scan_tensor(std::string_view op, const capsule& input, const capsule& output, std::size_t axis,
                 bool reverse, int count) {
  const tensor x = view_of(input, axis, reverse);
  tensor y = result_of(output, axis, reverse);
  // PyTorch's integer results are all signed. Both kinds wrap alike.
  if (x.elements.type.kind == 'u') y.elements.type = element_of<std::uint64_t>;
  const kernel* const how = find_kernel(op, x.elements.type, y.elements.type);
  require_kernel(how != nullptr);
  const detail::slice_set slices(static_cast<int>(axis), y.form, {&x.form});
  on_threads(count, y.form.count,
             [&](threads limit) { how->scan_slices(limit, x.elements, y.elements, slices); });
}

void solve_tensors(const capsule& a, const capsule& b, const std::optional<capsule>& initial,
                   const capsule& y, std::size_t axis, bool reverse, int count) {
  check_operand(a, role::factors, y, axis);
  check_operand(b, role::terms, y, axis);
  if (initial) check_operand(*initial, role::initial, y, axis);
  const std::optional<tensor> start = view_of(initial);
  on_threads(count, y.size(), [&](threads limit) {
    detail::recurrence::solve_tensors(limit, view_of(a, axis, reverse), view_of(b, axis, reverse),
                                      start ? &*start : nullptr, result_of(y, axis, reverse), axis);
  });
}

/// `y` and `of_a` come together, or not at all.
bool solve_adjoint(const capsule& a, const capsule& of_y, const std::optional<capsule>& y,
                   const std::optional<capsule>& initial, const capsule& of_b,
                   const std::optional<capsule>& of_a, std::size_t axis, bool reverse, int count) {
  check_operand(a, role::factors, of_b, axis);
  check_operand(of_y, role::terms, of_b, axis);
  if (initial) check_operand(*initial, role::initial, of_b, axis);
  const std::optional<tensor> start = view_of(initial);
  std::optional<detail::recurrence::coefficient_gradient> also;
  if (y && of_a) {
    also = {view_of(*y, axis, reverse).elements, start ? &*start : nullptr,
            result_of(*of_a, axis, reverse).elements};
  }
  bool finite = true;
  on_threads(count, of_b.size(), [&](threads limit) {
    finite = detail::recurrence::solve_adjoint(
        limit, view_of(a, axis, reverse), view_of(of_y, axis, reverse),
        result_of(of_b, axis, reverse), axis, also ? &*also : nullptr);
  });
  return finite;
}

}  // namespace

void bind_tensors(nb::module_& core) {
  core.def("use_openmp", [](std::uintptr_t region) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ctypes gives an address as a number
    openmp_region = reinterpret_cast<decltype(openmp_region)>(region);
  });
  core.def("tensor_scan", scan_tensor);
  core.def("tensor_recurrence", solve_tensors);
  core.def("tensor_adjoint", solve_adjoint);
}

}  // namespace upsweep::python
