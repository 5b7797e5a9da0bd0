// Times the compositor beside MPI_Reduce with a pixel operator, with the result on rank 0.
// An argument keeps the rows whose name holds it.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <upsweep/compositing.hpp>

#include "cli/mpi/latency.hpp"
#include "noise.hpp"

namespace {

using upsweep::rectangle;
using upsweep::rgba32f;
using upsweep::rgba8;

constexpr double seconds_for_each_entrant = 0.3;
constexpr float far_away = std::numeric_limits<float>::infinity();

/// The baseline's z-buffer pixel. It gets its colours and depths side by side for free.
struct fragment {
  rgba8 color;
  float depth;
};

void over_operator(void* in, void* in_out, int* count, MPI_Datatype*) {
  using channels [[gnu::vector_size(16), gnu::aligned(4)]] = float;
  const channels* __restrict front = static_cast<channels*>(in);
  channels* __restrict back = static_cast<channels*>(in_out);
  for (int i = 0, n = *count; i < n; ++i) back[i] = front[i] + back[i] * (1 - front[i][3]);
}

void nearest_operator(void* in, void* in_out, int* count, MPI_Datatype*) {
  // A fragment as one number, in a form that the compiler vectorises with no branch.
  using bits [[gnu::may_alias]] = std::uint64_t;
  const bits* __restrict front = static_cast<bits*>(in);
  bits* __restrict back = static_cast<bits*>(in_out);
  const auto depth = [](std::uint64_t f) { return std::bit_cast<float>(std::uint32_t(f >> 32)); };
  for (int i = 0, n = *count; i < n; ++i) {
    const std::uint64_t a = front[i], b = back[i];
    back[i] = depth(b) < depth(a) ? b : a;
  }
}

/// MPI_Reduce of whole pixels, in rank order.
class reduction {
 public:
  reduction(int pixel_bytes, MPI_User_function* function) {
    MPI_Type_contiguous(pixel_bytes, MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
    MPI_Op_create(function, /*commute=*/0, &op_);
  }
  ~reduction() {
    MPI_Op_free(&op_);
    MPI_Type_free(&type_);
  }
  reduction(const reduction&) = delete;
  reduction& operator=(const reduction&) = delete;

  void operator()(const void* in, void* out, std::size_t count) const {
    MPI_Reduce(in, out, static_cast<int>(count), type_, op_, 0, MPI_COMM_WORLD);
  }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  MPI_Op op_ = MPI_OP_NULL;
};

struct screen {
  const char* name;
  std::size_t width, height;

  [[nodiscard]] std::size_t size() const { return width * height; }
  [[nodiscard]] rectangle whole() const { return {0, 0, width, height}; }
  /// Every rank draws the same quarter, so all that is drawn has to be blended.
  [[nodiscard]] rectangle quarter() const { return {0, 0, width / 2, height / 2}; }

  template <class T>
  std::vector<T> draw(rectangle area, T empty, const std::function<T(std::size_t)>& shade) const {
    std::vector<T> pixels(size(), empty);
    for (std::size_t y = 0; y < area.height; ++y) {
      for (std::size_t i = y * width; i < y * width + area.width; ++i) pixels[i] = shade(i);
    }
    return pixels;
  }
};

/// The entrants are the baseline, then ours on a full picture, a quarter, and its rectangle.
void report(upsweep::mpi::communicator& comm, const std::string& work,
            const std::vector<std::function<void()>>& entrants) {
  const auto t = upsweep::cli::measure_latencies(comm, entrants, seconds_for_each_entrant);
  if (comm.rank() != 0) return;
  std::printf("| %-20s | %7.2f ms | %6.2f ms, %4.2fx | %6.2f ms, %4.2fx | %6.2f ms, %4.2fx |\n",
              work.c_str(), t[0] * 1e3, t[1] * 1e3, t[0] / t[1], t[2] * 1e3, t[1] / t[2],
              t[3] * 1e3, t[1] / t[3]);
  std::fflush(stdout);
}

void require(bool same_picture) {
  if (same_picture) return;
  std::fputs("the compositor and the baseline made different pictures\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void time_blending(upsweep::mpi::communicator& comm, const screen& s, const std::string& work) {
  const int rank = comm.rank();
  const auto shade = [rank](std::size_t i) {
    const float alpha = 0.1F + 0.8F * noise(i, rank);
    return rgba32f{alpha / 2, alpha / 3, alpha / 4, alpha};
  };
  const auto full = s.draw<rgba32f>(s.whole(), {}, shade);
  const auto part = s.draw<rgba32f>(s.quarter(), {}, shade);
  std::vector<rgba32f> image(rank == 0 ? s.size() : 0), reduced(image.size());
  const reduction reduce(sizeof(rgba32f), over_operator);
  upsweep::compositor c(comm, s.width, s.height);
  report(comm, work,
         {[&] { reduce(full.data(), reduced.data(), s.size()); },
          [&] { c.blend(full, rank, image); }, [&] { c.blend(part, rank, image); },
          [&] { c.blend(part, rank, image, 0, {.drawn = s.quarter()}); }});
  c.blend(full, rank, image);
  require(std::ranges::equal(image, reduced, [](rgba32f a, rgba32f b) {
    return std::abs(a.r - b.r) < 1e-5F && std::abs(a.a - b.a) < 1e-5F;
  }));
}

void time_z_buffer(upsweep::mpi::communicator& comm, const screen& s, const std::string& work) {
  const int rank = comm.rank();
  const auto shade = [rank](std::size_t i) {
    return rgba8{static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(rank), 0, 255};
  };
  const auto depth = [rank](std::size_t i) { return noise(i, rank); };
  const auto colors = s.draw<rgba8>(s.whole(), {}, shade);
  const auto full = s.draw<float>(s.whole(), far_away, depth);
  const auto part = s.draw<float>(s.quarter(), far_away, depth);
  const auto fragments = s.draw<fragment>(s.whole(), {}, [&](std::size_t i) {
    return fragment{colors[i], full[i]};
  });
  std::vector<rgba8> image(rank == 0 ? s.size() : 0);
  std::vector<fragment> reduced(image.size());
  const reduction reduce(sizeof(fragment), nearest_operator);
  upsweep::compositor c(comm, s.width, s.height);
  report(comm, work,
         {[&] { reduce(fragments.data(), reduced.data(), s.size()); },
          [&] { c.nearest(colors, full, image); }, [&] { c.nearest(colors, part, image); },
          [&] { c.nearest(colors, part, image, 0, {.drawn = s.quarter()}); }});
  c.nearest(colors, full, image);
  require(std::ranges::equal(image, reduced, {}, {}, &fragment::color));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::string wanted = argc > 1 ? argv[1] : "";
  upsweep::mpi::communicator comm(MPI_COMM_WORLD);
  if (comm.rank() == 0) {
    std::puts(
        "Full is compared with MPI_Reduce, and the others with Full.\n\n"
        "| Work                 | MPI_Reduce | Full             | A quarter drawn  "
        "| With rectangle   |\n| --- | --- | --- | --- | --- |");
  }
  for (const screen& s : {screen{"1080p", 1920, 1080}, screen{"4K", 3840, 2160}}) {
    const std::string blend = s.name + std::string(" float blend");
    const std::string z_buffer = s.name + std::string(" 8-bit z-buffer");
    if (blend.find(wanted) != std::string::npos) time_blending(comm, s, blend);
    if (z_buffer.find(wanted) != std::string::npos) time_z_buffer(comm, s, z_buffer);
  }
  MPI_Finalize();
}
