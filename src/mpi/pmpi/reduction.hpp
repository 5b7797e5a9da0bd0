// The arguments of a reduction of one whole array, as packed bytes and a combiner.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>

#include "mpi/pmpi/session.hpp"

namespace upsweep::pmpi {

class reduction {
 public:
  explicit reduction(const arguments& call)
      : type_(active->types.describe(call.receive.type, derived_)),
        operator_(call.op),
        op_(type_.shape != type_map::form::invalid ? operator_.on(type_) : nullptr),
        send_(call.send.base == MPI_IN_PLACE ? call.receive.base : call.send.base),
        receive_(const_cast<void*>(call.receive.base)) {}

  [[nodiscard]] outcome fitness() const {
    if (type_.shape == type_map::form::invalid || receive_ == MPI_IN_PLACE) return outcome::invalid;
    return op_ != nullptr ? outcome::taken : outcome::no_operator;
  }

  [[nodiscard]] const type_map& type() const { return type_; }
  [[nodiscard]] const combiner* op() const { return op_; }
  [[nodiscard]] bool has_users_operator() const { return operator_.is_users(); }

  /// The `count` elements of the input. If they are a copy, or in place, they may be written.
  std::byte* read(std::size_t count) {
    require_address(send_, type_);
    if (type_.is_plain()) return static_cast<std::byte*>(const_cast<void*>(send_));
    std::byte* packed = copy_.allocate(count * type_.size);
    type_.pack(send_, 0, count, packed);
    return packed;
  }

  /// The program's output, if results can go there as they are, and otherwise null.
  [[nodiscard]] std::byte* plain_output() const {
    require_address(receive_, type_);
    return type_.is_plain() ? static_cast<std::byte*>(receive_) : nullptr;
  }

  /// Results that may lie anywhere, even in the output.
  void write(const std::byte* results, std::size_t count) const {
    if (!type_.is_plain()) return type_.unpack(results, count, receive_);
    if (results != receive_) std::memmove(receive_, results, count * type_.size);
  }

 private:
  std::optional<type_map> derived_;
  const type_map& type_;
  call_operator operator_;
  const combiner* op_;
  const void* send_;
  void* receive_;
  staging copy_;
};

}  // namespace upsweep::pmpi
