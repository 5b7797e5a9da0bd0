#include "cli/scan/kernel.hpp"

#include <span>
#include <string_view>

#include <upsweep/scan/scan.hpp>
#include <upsweep/scan/scanner.hpp>

#include "cli/io/message.hpp"
#include "cli/scan/convert.hpp"

namespace upsweep::cli {
namespace {

using detail::one_of;

template <class Op>
concept arithmetic = one_of<Op, plus, multiplies>;

template <class Op, class T>
concept defined_on = arithmetic<Op> ||(one_of<Op, minimum, maximum>&& std::is_arithmetic_v<T>) ||
                     (one_of<Op, bit_and, bit_or, bit_xor> && std::integral<T>) ||
                     (std::same_as<Op, log_sum_exp> && std::floating_point<T>);

/// The identity in `result`, which may be narrower than the working type T.
template <class T, class Op>
T identity_in(dtype result) {
  if constexpr (std::integral<T> && one_of<Op, minimum, maximum, bit_and>) {
    const bool is_signed = result.kind == 'i';
    const std::size_t value_bits = result.kind == 'b' ? 1 : 8 * result.size - (is_signed ? 1 : 0);
    const auto highest = static_cast<T>(~std::uint64_t{0} >> (64 - value_bits));
    if (std::same_as<Op, maximum>) return is_signed ? ~highest : 0;
    return std::same_as<Op, bit_and> && is_signed ? ~T{0} : highest;
  } else {
    return operator_traits<Op, T>::identity();
  }
}

template <class T, class Op>
class kernel_for final : public kernel {
 public:
  kernel_for(const scan_options& options, dtype result_type)
      : limit_(options.limit),
        exclusive_(options.exclusive),
        identity_(identity_in<T, Op>(result_type)) {}

  void scan_chunk(const void* from, void* to, std::size_t count, bool restart) override {
    const std::span<const T> x(static_cast<const T*>(from), count);
    const std::span<T> y(static_cast<T*>(to), count);
    if (exclusive_) {
      if (restart) running_.emplace(Op{}, identity_);
      running_->exclusive(limit_, x, y);
    } else {
      if (restart) running_.emplace(Op{});
      running_->inclusive(limit_, x, y);
    }
    if (!may_overflow) return;
    if (!restart) check_steps(&last_y_, exclusive_ ? &last_x_ : x.data(), 1);
    check_lanes(x.data(), y.data(), {1, count, 1});
    last_x_ = x.back();
    last_y_ = y.back();
  }

  void scan_lanes(const void* from, void* to, lanes shape) override {
    std::vector<T> lane(shape.length);
    for (std::size_t k = 0; k < shape.outer * shape.inner; ++k) {
      const std::size_t at = k / shape.inner * shape.length * shape.inner + k % shape.inner;
      for (std::size_t i = 0; i < lane.size(); ++i) {
        lane[i] = static_cast<const T*>(from)[at + i * shape.inner];
      }
      if (exclusive_) {
        exclusive_scan(limit_, lane, lane, identity_, Op{});
      } else {
        inclusive_scan(limit_, lane, lane, Op{});
      }
      for (std::size_t i = 0; i < lane.size(); ++i) {
        static_cast<T*>(to)[at + i * shape.inner] = lane[i];
      }
    }
    if (may_overflow) check_lanes(static_cast<const T*>(from), static_cast<T*>(to), shape);
  }

 private:
  /// Notes whether any step from a result y[i] by a value x[i] wraps.
  void check_steps(const T* y, const T* x, std::size_t count) {
    if constexpr (std::integral<T> && arithmetic<Op>) {
      bool wrapped = false;
      for (std::size_t i = 0; i < count; ++i) {
        T next;
        wrapped |= std::same_as<Op, plus> ? __builtin_add_overflow(y[i], x[i], &next)
                                          : __builtin_mul_overflow(y[i], x[i], &next);
      }
      overflowed |= wrapped;
    }
  }

  void check_lanes(const T* x, const T* y, lanes shape) {
    const std::size_t slab = shape.length * shape.inner;
    for (std::size_t at = 0; at < shape.count(); at += slab) {
      check_steps(y + at, x + at + (exclusive_ ? 0 : shape.inner), slab - shape.inner);
    }
  }

  threads limit_;
  bool exclusive_;
  T identity_;
  std::optional<scanner<T, Op>> running_;
  T last_x_{};
  T last_y_{};
};

template <class Op>
std::unique_ptr<kernel> bind_operator(const scan_options& options, dtype input,
                                      std::uint64_t length) {
  const bool logarithmic = std::same_as<Op, log_sum_exp>;
  const dtype working = logarithmic && input.is_integer() ? dtype{'f', 8} : working_type(input);
  const bool keeps_type = input.is_integer() && !arithmetic<Op> && !logarithmic;
  const dtype result = keeps_type ? input.native() : working;

  auto bound = with_working_type(working, [&]<class T>(T) -> std::unique_ptr<kernel> {
    if constexpr (defined_on<Op, T>) {
      return std::make_unique<kernel_for<T, Op>>(options, result);
    } else {
      fail("--op " + options.op, "not defined for " + input.name() + " values");
    }
  });
  bound->working = working;
  bound->result = result;
  // Fewer than 2^31 values of at most 32 bits always have a 64-bit sum.
  const bool sum_fits = std::same_as<Op, plus> && input.size < 8 && length >> 31 == 0;
  bound->may_overflow = input.is_integer() && arithmetic<Op> && !sum_fits;
  return bound;
}

constexpr struct {
  std::string_view name;
  decltype(&make_kernel) bind;
} operator_table[] = {
    {"sum", bind_operator<plus>},    {"product", bind_operator<multiplies>},
    {"min", bind_operator<minimum>}, {"max", bind_operator<maximum>},
    {"and", bind_operator<bit_and>}, {"or", bind_operator<bit_or>},
    {"xor", bind_operator<bit_xor>}, {"logsumexp", bind_operator<log_sum_exp>},
};

}  // namespace

std::vector<std::string> operator_names() {
  std::vector<std::string> names;
  for (const auto& entry : operator_table) names.emplace_back(entry.name);
  return names;
}

std::unique_ptr<kernel> make_kernel(const scan_options& options, dtype input,
                                    std::uint64_t length) {
  for (const auto& entry : operator_table) {
    if (entry.name == options.op) return entry.bind(options, input, length);
  }
  fail("--op " + options.op, "no such operator");
}

}  // namespace upsweep::cli
