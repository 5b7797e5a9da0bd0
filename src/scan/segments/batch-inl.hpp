// The loops over a batch of short slices.
//
// A prefix does not depend on the lanes after it. So a slice is scanned in whole vectors from its
// own start, and the next slice overwrites the excess.
// Included once for each instruction set, after <hwy/highway.h>.

#include "scan/segments/batch.hpp"
#include "scan/segments/forms-inl.hpp"

#include "scan/segments/lanes-inl.hpp"
#include "scan/segments/packed_rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

// Each of these takes what it can from the start of a batch, and returns how many slices that was.

template <class Form, class Scan, class Batch>
HWY_INLINE std::size_t scan_one_vector_each(const Scan& scan, const Batch& work,
                                            std::size_t length) {
  if (length > work.most || Form::width > work.room) return 0;
  const std::size_t last = std::min(work.most - length, work.room - Form::width);
  std::size_t done = 0;
  for (std::size_t at = 0; at <= last; at += length, ++done) {
    scan.vectors(work.in + at, work.out + at, Form::width);
  }
  return done;
}

/// This one goes on after the first `done`.
template <class Form, class Scan, class Batch>
HWY_INLINE std::size_t scan_each(const Scan& scan, const Batch& work,
                                 const detail::slice_run& slices, std::size_t done) {
  // Random lengths defeat the prediction of a loop's end. So if they are near the width, most
  // should round to the same.
  const std::size_t total = slices.before(slices.count), one_each = slices.count * Form::width;
  const bool pairs =
      Form::width > 1 && slices.starts != nullptr && 2 * total > one_each && total < 3 * one_each;
  const std::size_t unit = pairs ? 2 * Form::width : Form::width;
  for (std::size_t at = slices.before(done); done < slices.count; ++done) {
    const std::size_t end = slices.before(done + 1);
    const std::size_t reach = ((end - at - (end != at ? 1 : 0)) | (unit - 1)) + 1;
    if (HWY_UNLIKELY(end > work.most)) break;
    if (HWY_LIKELY(at + reach <= work.room)) {
      scan.vectors(work.in + at, work.out + at, reach);
    } else if (at < std::min(end, work.room)) {
      scan.exactly(work.in + at, work.out + at, std::min(end, work.room) - at);
    }
    at = end;
  }
  return done;
}

/// A detail::batch_kernel, for the first `most` elements. `Scan<Form>` is made from `init`:
///   vectors(in, out, n)  does a slice, for n > 0 that is a multiple of the width;
///   exactly(in, out, n)  does one for any n > 0.
template <template <class> class Scan, class Form, class Batch>
HWY_INLINE std::size_t scan_batch(const detail::slice_run& given_slices, const Batch& given,
                                  std::size_t most) {
  // Copies, which no store can alias.
  const detail::slice_run slices{given_slices.starts, given_slices.length, given_slices.count};
  const Batch work{given.in, given.out, most, given.room, given.init};
  const Scan<Form> scan(work.init);
  std::size_t done = 0;
  if constexpr (Form::width > 2 && sizeof(typename Form::value_type) == 4) {
    using narrow = typename Form::narrowest;
    if (slices.starts == nullptr && slices.length <= narrow::width) {
      done = scan_one_vector_each<narrow>(Scan<narrow>(work.init), work, slices.length);
    } else if (slices.starts == nullptr && Form::width > narrow::width &&
               slices.length <= Form::width) {
      done = scan_one_vector_each<Form>(scan, work, slices.length);
    }
  }
  return done < slices.count ? scan_each<Form>(scan, work, slices, done) : done;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
