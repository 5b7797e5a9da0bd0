#include "mpi/pmpi/operators.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <type_traits>

#include <upsweep/detail/simd/ieee_scope.hpp>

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

template <class T>
void allow_logic(combiners& ops) {
  allow<T, std::logical_and<T>>(ops, MPI_LAND);
  allow<T, std::logical_or<T>>(ops, MPI_LOR);
  allow<T, either_but_not_both>(ops, MPI_LXOR);
}

template <class T>
void allow_bits(combiners& ops) {
  allow<T, bit_and>(ops, MPI_BAND);
  allow<T, bit_or>(ops, MPI_BOR);
  allow<T, bit_xor>(ops, MPI_BXOR);
}

/// Fortran's integers, and MPI_AINT and its like, have no logical operators.
template <class T>
predefined_type number(MPI_Datatype handle) {
  predefined_type type{handle, sizeof(T), {}};
  allow<T, plus>(type.ops, MPI_SUM);
  allow<T, multiplies>(type.ops, MPI_PROD);
  if constexpr (std::is_arithmetic_v<T>) {
    allow<T, minimum>(type.ops, MPI_MIN);
    allow<T, maximum>(type.ops, MPI_MAX);
  }
  if constexpr (std::is_integral_v<T>) allow_bits<T>(type.ops);
  return type;
}

template <class T>
predefined_type c_integer(MPI_Datatype handle) {
  predefined_type type = number<T>(handle);
  allow_logic<std::make_unsigned_t<T>>(type.ops);
  return type;
}

predefined_type only(MPI_Datatype handle, void (*allow_some)(combiners&)) {
  predefined_type type{handle, 1, {}};
  allow_some(type.ops);
  return type;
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
  using scope = std::conditional_t<std::same_as<Value, long double>, simd::long_double_scope,
                                   simd::ieee_scope>;
  const scope mode;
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
  using std::complex;
  std::vector<predefined_type> types;
  // An optional type may be null, and a Fortran one may have another size.
  const auto add = [&](const predefined_type& type) {
    int size = 0;
    if (type.handle != MPI_DATATYPE_NULL) MPI_Type_size(type.handle, &size);
    if (static_cast<std::size_t>(size) == type.size) types.push_back(type);
  };
  add(number<double>(MPI_DOUBLE));
  add(c_integer<int>(MPI_INT));
  add(number<float>(MPI_FLOAT));
  add(only(MPI_BYTE, allow_bits<unsigned char>));
  add({MPI_CHAR, 1, {}});
  add(c_integer<long>(MPI_LONG));
  add(c_integer<long long>(MPI_LONG_LONG));
  add(c_integer<unsigned>(MPI_UNSIGNED));
  add(c_integer<unsigned long>(MPI_UNSIGNED_LONG));
  add(c_integer<unsigned long long>(MPI_UNSIGNED_LONG_LONG));
  add(c_integer<std::int64_t>(MPI_INT64_T));
  add(c_integer<std::uint64_t>(MPI_UINT64_T));
  add(c_integer<std::int32_t>(MPI_INT32_T));
  add(c_integer<std::uint32_t>(MPI_UINT32_T));
  add(pair<double>(MPI_DOUBLE_INT));
  add(pair<float>(MPI_FLOAT_INT));
  add(pair<int>(MPI_2INT));
  add(pair<short>(MPI_SHORT_INT));
  add(pair<long>(MPI_LONG_INT));
  add(pair<long double>(MPI_LONG_DOUBLE_INT));
  add(c_integer<std::int16_t>(MPI_INT16_T));
  add(c_integer<std::uint16_t>(MPI_UINT16_T));
  add(c_integer<std::int8_t>(MPI_INT8_T));
  add(c_integer<std::uint8_t>(MPI_UINT8_T));
  add(c_integer<short>(MPI_SHORT));
  add(c_integer<unsigned short>(MPI_UNSIGNED_SHORT));
  add(c_integer<signed char>(MPI_SIGNED_CHAR));
  add(c_integer<unsigned char>(MPI_UNSIGNED_CHAR));
  add(only(MPI_C_BOOL, allow_logic<unsigned char>));
  add(only(MPI_CXX_BOOL, allow_logic<unsigned char>));
  add(number<long double>(MPI_LONG_DOUBLE));
  for (MPI_Datatype handle : {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX}) {
    add(number<complex<double>>(handle));
  }
  for (MPI_Datatype handle : {MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX}) {
    add(number<complex<float>>(handle));
  }
  for (MPI_Datatype handle : {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}) {
    add(number<complex<long double>>(handle));
  }
  for (MPI_Datatype handle : {MPI_AINT, MPI_OFFSET, MPI_COUNT}) add(number<std::int64_t>(handle));
  add(number<int>(MPI_INTEGER));
  add(number<float>(MPI_REAL));
  add(number<double>(MPI_DOUBLE_PRECISION));
  add(pair<double, double>(MPI_2DOUBLE_PRECISION));
#if defined(MPI_REAL4) && defined(MPI_REAL8) && defined(MPI_INTEGER8)
  add(number<float>(MPI_REAL4));
  add(number<double>(MPI_REAL8));
  add(number<std::int64_t>(MPI_INTEGER8));
#endif
  return types;
}

}  // namespace upsweep::pmpi
