// MPI's predefined operators as combiners, which work on packed elements.
#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <type_traits>

#include <upsweep/detail/operators/scope.hpp>

#include "mpi/pmpi/datatypes.hpp"

namespace upsweep::pmpi {
namespace {

template <class T, class Op>
combiner& allow(combiners& ops, MPI_Op handle) {
  static constexpr Op op{};
  combiner& made = ops[std::ranges::find(predefined_ops, handle) - predefined_ops.begin()];
  made = collectives::make_combiner<T>(op);
  made.kind.builtin = true;
  // So that even a minimum of floats has one grouping, and with it one NaN of several.
  made.kind.exact = std::is_integral_v<T>;
  return made;
}

struct either_but_not_both {
  template <class T>
  bool operator()(T a, T b) const {
    return (a != 0) != (b != 0);
  }
};

/// Those of `handles` whose operators the catalogue defines on T.
template <class T, class... Ops>
void allow_defined(combiners& ops, std::array<MPI_Op, sizeof...(Ops)> handles) {
  auto next = handles.begin();
  const auto one = [&]<class Op>(Op, MPI_Op handle) {
    if constexpr (detail::defined_on<Op, T>) allow<T, Op>(ops, handle);
  };
  (one(Ops{}, *next++), ...);
}

/// Fortran's integers, and MPI_AINT and its like, have no logical operators.
enum class family { c, other };

template <class T>
predefined_type number(MPI_Datatype handle, family of) {
  predefined_type type{handle, sizeof(T), {}};
  if constexpr (!std::same_as<T, bool>) {
    allow_defined<T, plus, multiplies, minimum, maximum, bit_and, bit_or, bit_xor>(
        type.ops, {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR});
  }
  if constexpr (std::integral<T>) {
    using U = detail::unsigned_of<sizeof(T)>;
    if (of != family::c) return type;
    allow<U, std::logical_and<U>>(type.ops, MPI_LAND);
    allow<U, std::logical_or<U>>(type.ops, MPI_LOR);
    allow<U, either_but_not_both>(type.ops, MPI_LXOR);
  }
  return type;
}

// Fortran compilers differ on the bits of .true., so these give an operand's, or 0.

struct both_true {
  template <class T>
  T operator()(T a, T b) const {
    return a != 0 ? b : a;
  }
};

struct one_true {
  template <class T>
  T operator()(T a, T b) const {
    return a != 0 && b != 0 ? 0 : a | b;
  }
};

template <class T>
predefined_type logical(MPI_Datatype handle) {
  predefined_type type{handle, sizeof(T), {}};
  allow<T, both_true>(type.ops, MPI_LAND);
  allow<T, bit_or>(type.ops, MPI_LOR);
  allow<T, one_true>(type.ops, MPI_LXOR);
  return type;
}

predefined_type bytes(MPI_Datatype handle) {
  predefined_type type{handle, 1, {}};
  allow_defined<unsigned char, bit_and, bit_or, bit_xor>(type.ops, {MPI_BAND, MPI_BOR, MPI_BXOR});
  return type;
}

/// An optional type may be null, and a Fortran one may have any size.
std::size_t size_of_type(MPI_Datatype handle) {
  int size = 0;
  if (handle != MPI_DATATYPE_NULL) MPI_Type_size(handle, &size);
  return size;
}

template <class Value, class Index>
struct [[gnu::packed]] located {
  Value value;
  Index index;
};

/// The value is Op's, so a NaN wins. The index is the lowest at which it or an equal one is found.
template <class Op>
struct extreme {
  template <class Value, class Index>
  located<Value, Index> operator()(located<Value, Index> a, located<Value, Index> b) const {
    const Value best = Op{}(Value{a.value}, Value{b.value});
    const auto is_best = [best](Value value) { return value == best || std::isnan(value); };
    const bool takes_b = is_best(b.value) && (!is_best(a.value) || b.index < a.index);
    return {best, takes_b ? b.index : a.index};
  }
};

template <class Value, class Index, class Op>
void keep_extremes(const void* op, void* to, const void* left, const void* right,
                   std::size_t count) {
  [[maybe_unused]] const detail::arithmetic_scope<Value> mode;
  detail::combine_loop<located<Value, Index>, extreme<Op>>(op, to, left, right, count);
}

template <class Value, class Index = int>
predefined_type pair(MPI_Datatype handle) {
  using packed = located<Value, Index>;
  predefined_type type{handle, sizeof(packed), {}};
  allow<packed, extreme<maximum>>(type.ops, MPI_MAXLOC).apply =
      keep_extremes<Value, Index, maximum>;
  allow<packed, extreme<minimum>>(type.ops, MPI_MINLOC).apply =
      keep_extremes<Value, Index, minimum>;
  return type;
}

}  // namespace

std::vector<predefined_type> predefined_types() {
  std::vector<predefined_type> types;
  // A type is the catalogue's element of its kind, as NumPy spells that, and of its size.
  const auto numbers = [&](char kind, family of, std::initializer_list<MPI_Datatype> handles) {
    for (MPI_Datatype handle : handles) {
      const std::size_t size = size_of_type(handle);
      const auto element = detail::find_element(kind, size);
      // Fortran's longest reals are no `long double`.
      if (!element || (of == family::other && size > (kind == 'c' ? 16 : 8))) continue;
      detail::with_element(*element, [&]<class T>(T) {
        if constexpr (detail::number<T>) types.push_back(number<T>(handle, of));
      });
    }
  };
  const auto add = [&](std::initializer_list<predefined_type> others) {
    for (const predefined_type& type : others) {
      if (size_of_type(type.handle) == type.size) types.push_back(type);
    }
  };
  using enum family;
  numbers('f', c, {MPI_DOUBLE});
  numbers('i', c, {MPI_INT});
  numbers('f', c, {MPI_FLOAT});
  add({bytes(MPI_BYTE), {MPI_CHAR, 1, {}}});
  numbers('i', c, {MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_INT32_T});
  numbers('u', c,
          {MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T, MPI_UINT32_T});
  add({pair<double>(MPI_DOUBLE_INT), pair<float>(MPI_FLOAT_INT), pair<int>(MPI_2INT),
       pair<short>(MPI_SHORT_INT), pair<long>(MPI_LONG_INT),
       pair<long double>(MPI_LONG_DOUBLE_INT)});
  numbers('i', c, {MPI_INT16_T, MPI_INT8_T, MPI_SHORT, MPI_SIGNED_CHAR});
  numbers('u', c, {MPI_UINT16_T, MPI_UINT8_T, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_CHAR});
  numbers('b', c, {MPI_C_BOOL, MPI_CXX_BOOL});
  numbers('f', c, {MPI_LONG_DOUBLE});
  numbers('c', c,
          {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
           MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX});
  numbers('c', other, {MPI_DOUBLE_COMPLEX, MPI_COMPLEX});
  numbers('i', other, {MPI_AINT, MPI_OFFSET, MPI_COUNT, MPI_INTEGER});
  numbers('f', other, {MPI_REAL, MPI_DOUBLE_PRECISION});
  add({logical<std::uint32_t>(MPI_LOGICAL),
       logical<std::uint64_t>(MPI_LOGICAL),
       {MPI_CHARACTER, 1, {}},
       pair<double, double>(MPI_2DOUBLE_PRECISION),
       pair<float, float>(MPI_2REAL),
       pair<double, double>(MPI_2REAL),
       pair<int>(MPI_2INTEGER),
       pair<std::int64_t, std::int64_t>(MPI_2INTEGER)});
  // The optional ones.
#if defined(MPI_REAL4) && defined(MPI_REAL8) && defined(MPI_COMPLEX8) && defined(MPI_COMPLEX16)
  numbers('f', other, {MPI_REAL4, MPI_REAL8});
  numbers('c', other, {MPI_COMPLEX8, MPI_COMPLEX16});
#endif
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2) && defined(MPI_INTEGER4) && defined(MPI_INTEGER8)
  numbers('i', other, {MPI_INTEGER8, MPI_INTEGER4, MPI_INTEGER2, MPI_INTEGER1});
#endif
  return types;
}

}  // namespace upsweep::pmpi
