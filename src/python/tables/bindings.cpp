// The calls behind `upsweep.tables`. The package describes each column with the tuples of
// python/upsweep/tables/_layout.py, which keep its memory alive, and allocates the result.
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include <upsweep/detail/parallel/team.hpp>

#include "python/module.hpp"
#include "python/tables/durations.hpp"
#include "python/tables/key_pipeline.hpp"
#include "python/tables/keys.hpp"
#include "python/tables/object_keys.hpp"
#include "tables/ewm.hpp"
#include "tables/rolling.hpp"
#include "tables/running.hpp"

namespace upsweep::python {
namespace {

using tables::column;
using tables::grouping;

/// The member of an enumeration whose names, in order, are `names`.
template <class Enum>
Enum member_named(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  require_kernel(found != names.end());
  return static_cast<Enum>(found - names.begin());
}

std::size_t size_at(nb::handle tuple, std::size_t k) { return nb::cast<std::size_t>(tuple[k]); }

/// Null for None, and else at least `least` bytes.
const std::uint8_t* bytes_of(nb::handle given, std::size_t least) {
  if (given.is_none()) return nullptr;
  const auto bytes = array(given).span<const std::uint8_t>();
  require_kernel(bytes.size() >= least);
  return bytes.data();
}

/// Of a chunk: (values, size, validity, first_bit, mask, ...).
tables::gaps gaps_of(nb::handle chunk) {
  const std::size_t size = size_at(chunk, 1);
  const std::size_t first_bit = size_at(chunk, 3);
  return {bytes_of(chunk[2], (first_bit + size + 7) / 8), first_bit, bytes_of(chunk[4], size)};
}

/// Of chunks: (..., has_nat, packed). There is at least one, which gives the type.
column column_of(nb::handle chunks) {
  std::optional<column> whole;
  for (const nb::handle chunk : chunks) {
    const array values(chunk[0]);
    require_kernel(values.usable() && values.rank() == 1);
    tables::chunk rows{values.line(), size_at(chunk, 1), gaps_of(chunk), nb::cast<bool>(chunk[6])};
    rows.missing.least_is_missing = nb::cast<bool>(chunk[5]);
    require_kernel(rows.packed ? 8 * values.size() >= rows.missing.first_bit + rows.size
                               : values.size() == rows.size);
    if (!whole) whole.emplace(rows.packed ? element_of<bool> : rows.values.type);
    whole->append(rows);
  }
  return std::move(whole.value());
}

/// Of a chunk: (..., layout, data). Its values are a matrix of bytes, with a row for each item.
tables::text_chunk text_chunk_of(nb::handle chunk) {
  using layout = tables::text_chunk::layout;
  const auto items = array(chunk[0]).view<const std::byte>();
  tables::text_chunk rows{member_named<layout>(nb::cast<std::string_view>(chunk[5]),
                                               {"fixed", "offsets32", "offsets64", "views"}),
                          size_at(chunk, 1),
                          items.data(),
                          items.shape()[1],
                          items.strides()[0],
                          {},
                          gaps_of(chunk)};
  for (const nb::handle data : chunk[6]) rows.data.push_back(array(data).span<const std::byte>());
  return rows;
}

/// Of keys: (kind, ...).
tables::encoder encoder_of(nb::handle keys) {
  const auto kind = nb::cast<std::string_view>(keys[0]);
  if (kind == "objects") return object_keys(keys[1], keys[2]);
  if (kind == "codes") {
    return tables::known_codes(array(keys[1]).span<const std::uint32_t>(), size_at(keys, 2));
  }
  if (kind == "pair") return paired_keys(encoder_of(keys[1]), encoder_of(keys[2]));
  if (kind == "text") {
    std::vector<tables::text_chunk> chunks;
    for (const nb::handle chunk : keys[1]) chunks.push_back(text_chunk_of(chunk));
    return text_keys(std::move(chunks));
  }
  if (kind == "dictionary") {
    std::vector<tables::dictionary_part> parts;
    for (const nb::handle part : keys[2]) {
      parts.push_back({size_at(part, 0), size_at(part, 1), size_at(part, 2)});
    }
    return dictionary_keys(column_of(keys[1]), std::move(parts), encoder_of(keys[3]));
  }
  return number_keys(column_of(keys[1]), kind == "categories");
}

/// The arguments of a kernel, for one column.
struct lane {
  const column& x;
  grouping* by;
  const tables::result& y;
  threads limit;
};

/// What every call takes, from the tuple (columns, by, times, values, validity, threads). The
/// columns' results lie one after another.
class table_call {
 public:
  explicit table_call(nb::handle job)
      : values_(job[3]), limit_(limit_of(nb::cast<std::optional<int>>(job[5]))) {
    require_kernel(values_.usable() && values_.contiguous() && values_.writeable());
    rows_ = values_.shape()[values_.rank() - 1];
    if (job[0].is_none()) {
      columns_.emplace_back(element_of<bool>);
    } else {
      for (const nb::handle chunks : job[0]) {
        require_kernel(columns_.emplace_back(column_of(chunks)).size() == rows_);
      }
    }
    if (!job[1].is_none()) keys_ = encoder_of(job[1]);
    if (!job[2].is_none()) times_ = column_of(job[2]);
    const auto fits = [this](const auto& input) { return !input || input->size() == rows_; };
    require_kernel(fits(keys_) && fits(times_) && values_.size() == columns_.size() * rows_);
    validity_ = const_cast<std::uint8_t*>(bytes_of(job[4], columns_.size() * bitmap_bytes()));
  }

  [[nodiscard]] const column* times() const { return times_ ? &*times_ : nullptr; }
  [[nodiscard]] bool has_keys() const { return keys_ != nullptr; }

  /// For a kernel that gets the result's pages and marks its NaNs itself.
  void run_alone(detail::function_ref<void(const lane&)> kernel) const {
    const bool by_column = (!keys_ || keys_->shareable()) && columns_.size() > 1 &&
                           std::cmp_greater_equal(columns_.size(), limit_.count());
    const threads inner = by_column ? threads(1) : limit_;
    const bool gathers = columns_.size() > 1 && values_.holds(element_of<double>) &&
                         is_strided(columns_[0].values_from(0));
    const auto run_column = [&](std::size_t k, const column& x) {
      const tables::result y{{values_.elements().address(k * rows_), values_.elements().type},
                             validity_ == nullptr ? nullptr : validity_ + k * bitmap_bytes()};
      std::optional<tables::key_pipeline> by;
      if (keys_) by.emplace(*keys_, y.values);
      kernel({x, by ? &*by : nullptr, y, inner});
    };
    const auto run_columns = [&](std::size_t first, std::size_t last) {
      for (std::size_t k = first; k < last; ++k) {
        if (gathers && k + 1 < last) {
          if ((k - first) % tile == 0) gather(k, std::min(k + tile, last - 1), inner);
          run_column(k, column(result_of(k + 1), rows_));
        } else {
          run_column(k, columns_[k]);
        }
      }
    };
    without_gil(values_.size(), [&] {
      if (!by_column) return run_columns(0, columns_.size());
      const std::size_t neighbours = gathers ? (columns_.size() - 1) / limit_.count() : 0;
      parallel::for_ranges(limit_, columns_.size(), 1 + std::max(neighbours, share / (1 + rows_)),
                           run_columns);
    });
  }

  void run(detail::function_ref<void(const lane&)> kernel) const {
    if (!keys_) fault_in(values_, limit_);
    run_alone([&](const lane& each) {
      kernel(each);
      if (each.y.validity == nullptr || each.y.values.type.kind != 'f') return;
      parallel::for_ranges(each.limit, rows_, share, [&](std::size_t first, std::size_t last) {
        each.y.mark_nans(first, last - first);
      });
    });
  }

 private:
  static constexpr std::size_t share = std::size_t{1} << 17;  // rows: 100 us of the quickest work

  static constexpr std::size_t tile = 16;  // columns: two cache lines of each row

  [[nodiscard]] std::size_t bitmap_bytes() const { return (rows_ + 7) / 8; }

  [[nodiscard]] double* result_of(std::size_t k) const {
    return values_.elements().as<double>() + k * rows_;
  }

  /// Whether these are doubles with a cache line to each, as in a wide matrix stored by rows.
  static bool is_strided(detail::any_array values) {
    return values.type == element_of<double> && values.step >= 8;
  }

  /// Copies each of columns [first, last) to where the next one's result will be, so that the
  /// cache lines that they share are read once. They are strided, so read() does copy.
  void gather(std::size_t first, std::size_t last, threads limit) const {
    constexpr std::size_t strip = 128;  // rows, whose lines stay in a level 1 cache
    parallel::for_ranges(limit, rows_, share, [&](std::size_t row, std::size_t end) {
      for (; row < end; row += strip) {
        for (std::size_t k = first; k < last; ++k) {
          columns_[k].read(row, std::min(strip, end - row), result_of(k + 1) + row);
        }
      }
    });
  }

  array values_;
  threads limit_;
  std::size_t rows_ = 0;
  std::uint8_t* validity_ = nullptr;
  std::vector<column> columns_;
  std::optional<column> times_;
  tables::encoder keys_;
};

void table_cumulate(nb::handle job, std::string_view name, bool reverse, bool of_durations) {
  const auto op = member_named<tables::running_op>(name, {"sum", "prod", "max", "min"});
  table_call(job).run([&](const lane& each) {
    cumulate(op, each.x, each.by, reverse, each.y, each.limit);
    if (of_durations && op == tables::running_op::sum) require_no_wrap(each.x, each.y);
  });
}

void table_cumcount(nb::handle job, bool reverse) {
  const table_call call(job);
  require_kernel(call.has_keys());
  call.run([&](const lane& each) { cumcount(*each.by, reverse, each.y, each.limit); });
}

void table_fill(nb::handle job, bool reverse, std::optional<std::size_t> limit) {
  const std::size_t reach = limit.value_or(std::numeric_limits<std::size_t>::max());
  table_call(job).run(
      [&](const lane& each) { tables::fill(each.x, each.by, reverse, reach, each.y, each.limit); });
}

void table_rolling(nb::handle job, std::string_view name, std::int64_t length,
                   std::size_t min_periods, bool center, bool closed_left, bool closed_right,
                   int ddof) {
  const auto statistic = member_named<tables::rolling_statistic>(
      name, {"sum", "mean", "count", "var", "std", "min", "max"});
  const table_call call(job);
  const tables::window shape{length,      call.times(), min_periods, center,
                             closed_left, closed_right, ddof};
  call.run_alone(
      [&](const lane& each) { rolling(statistic, each.x, each.by, shape, each.y, each.limit); });
}

void table_ewm(nb::handle job, std::string_view name, double alpha, bool adjust, bool ignore_na,
               bool bias, std::size_t min_periods, double halflife) {
  const auto statistic = member_named<tables::ewm_statistic>(name, {"mean", "var", "std"});
  const table_call call(job);
  const tables::ewm_options options{alpha,       adjust,       ignore_na, bias,
                                    min_periods, call.times(), halflife};
  call.run([&](const lane& each) { ewm(statistic, each.x, each.by, options, each.y, each.limit); });
}

/// Writes each row's code, and returns a number above them all.
std::size_t table_codes(nb::handle job) {
  const table_call call(job);
  require_kernel(call.has_keys() && array(job[3]).holds(element_of<std::uint32_t>));
  std::size_t code_count = 1;
  call.run([&](const lane& each) {
    each.by->for_each_batch(false, each.limit, [&](const tables::batch& rows) {
      std::copy_n(rows.codes, rows.size, each.y.values.as<std::uint32_t>() + rows.first);
      code_count = rows.code_count;
    });
  });
  return code_count;
}

}  // namespace

void bind_tables(nb::module_& core) {
  core.def("table_cumulate", &table_cumulate);
  core.def("table_cumcount", &table_cumcount);
  core.def("table_fill", &table_fill);
  core.def("table_rolling", &table_rolling);
  core.def("table_ewm", &table_ewm);
  core.def("table_codes", &table_codes);
}

}  // namespace upsweep::python
