// MPI's datatypes and operators. Data travels packed, so that the ranks' type maps may differ.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/detail/mpi/message_buffer.hpp>

#include "mpi/pmpi/runs.hpp"

namespace upsweep::pmpi {

using collectives::combiner;

/// The predefined operators. Those from MPI_REPLACE on are not for collectives.
inline const std::array<MPI_Op, 16> predefined_ops{
    MPI_SUM, MPI_MAX,  MPI_MIN,    MPI_PROD,   MPI_LAND,    MPI_LOR,   MPI_LXOR,    MPI_BAND,
    MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE, MPI_NO_OP, MPI_OP_NULL, MPI_Op{}};

/// By position in predefined_ops. One has no function where the standard does not allow it.
using combiners = std::array<combiner, predefined_ops.size()>;

struct predefined_type {
  MPI_Datatype handle;
  std::size_t size;
  combiners ops;
};

/// The types that upsweep has operators for, the commonest first.
std::vector<predefined_type> predefined_types();

/// Uninitialised bytes, aligned for any element.
class staging {
 public:
  std::byte* allocate(std::size_t bytes) {
    return bytes <= sizeof few_ ? few_ : many_.reserve(bytes);
  }

  static constexpr std::size_t alignment = 64;

 private:
  alignas(alignment) std::byte few_[448];
  detail::message_buffer many_;
};

struct type_map {
  enum class form : std::uint8_t {
    invalid,
    plain,   ///< an array of it is already packed
    padded,  ///< a few runs of bytes, with gaps or out of order
    general,
  };

  MPI_Datatype handle{};
  form shape = form::invalid;
  std::size_t size = 0;
  MPI_Aint extent = 0;
  /// Null for a type that no predefined operator takes.
  const combiners* ops = nullptr;
  /// Private, and returns its errors.
  MPI_Comm packer{};
  /// Of a padded type.
  const run_list* runs = nullptr;

  [[nodiscard]] bool is_plain() const { return shape == form::plain; }

  /// Elements [first, first + count) of the array at `base`, which may be MPI_BOTTOM.
  void pack(const void* base, std::size_t first, std::size_t count, std::byte* to) const;
  void unpack(const std::byte* from, std::size_t count, void* base) const;

  /// The same by position in the packed form. Only a padded type may be cut within an element.
  void pack_bytes(const void* base, std::size_t at, std::size_t bytes, std::byte* to) const;
  void unpack_bytes(const std::byte* from, std::size_t at, std::size_t bytes, void* base) const;
};

class datatypes {
 public:
  datatypes();
  ~datatypes();
  datatypes(const datatypes&) = delete;
  datatypes& operator=(const datatypes&) = delete;

  /// Invalid if the type is null or not committed. That of a derived type is kept in `room`.
  const type_map& describe(MPI_Datatype type, std::optional<type_map>& room) const {
    for (const type_map& known : type_maps_) {
      if (known.handle == type) return known;
    }
    return room.emplace(describe_other(type));
  }

 private:
  [[nodiscard]] type_map describe_other(MPI_Datatype type) const;
  [[nodiscard]] const combiners* operators_by_kind(const type_map& type) const;

  MPI_Comm packer_ = MPI_COMM_NULL;
  /// Of the attribute that remembers a type's form.
  int key_ = MPI_KEYVAL_INVALID;
  std::vector<predefined_type> predefined_ = predefined_types();
  std::vector<type_map> type_maps_;
};

/// An operator from MPI_Op_create. Its function sees elements as their type map places them.
struct user_operator {
  MPI_Op handle;
  const type_map* type;

  /// Borrows this. The operands keep their order, even if the operator commutes.
  [[nodiscard]] combiner as_combiner() const;
};

/// The combiner for one call's operator.
class call_operator {
 public:
  explicit call_operator(MPI_Op handle) : users_{handle, nullptr} {}
  call_operator(const call_operator&) = delete;
  call_operator& operator=(const call_operator&) = delete;

  /// Null if upsweep has none on `type`, which it borrows.
  const combiner* on(const type_map& type) {
    const std::size_t index =
        std::ranges::find(predefined_ops, users_.handle) - predefined_ops.begin();
    if (index == predefined_ops.size()) {
      if (type.size > INT_MAX) return nullptr;  // more than MPI_Pack can count
      users_.type = &type;
      return &users_combiner_.emplace(users_.as_combiner());
    }
    const bool is_known = type.ops != nullptr && (*type.ops)[index].apply != nullptr;
    return is_known ? &(*type.ops)[index] : nullptr;
  }

  [[nodiscard]] bool is_users() const { return users_combiner_.has_value(); }

 private:
  user_operator users_;
  std::optional<combiner> users_combiner_;
};

}  // namespace upsweep::pmpi
