// bench_icet UPSWEEP_LIBRARY ICET_MPI_LIBRARY [REGEX]: times icetCompositeImage in both libraries,
// by turns, and checks that they make the same picture. REGEX picks rows; those marked "more" run
// only if it has that word.
#include <IceTMPI.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <regex>
#include <string>
#include <vector>

#include "cli/mpi/latency.hpp"
#include "noise.hpp"

// Each library is loaded apart, so that neither sees the other's names.
#define CALL(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

namespace {

constexpr double seconds_for_each_entrant = 0.05;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

struct screen {
  const char* name;
  int width, height;
};

struct format {
  const char* name;
  IceTEnum color;
  bool blends, keeps_depths;
};

struct pattern {
  const char* name;
  bool (*is_drawn)(const screen& s, int x, int y, int rank);
  bool gives_viewport = false;
};

bool in_quarter(const screen& s, int x, int y, int) { return x < s.width / 2 && y < s.height / 2; }

template <int PerMille>
bool at_random(const screen& s, int x, int y, int rank) {
  return noise(std::size_t(y) * s.width + x, rank + 32) < PerMille / 1000.0;
}

/// Wavy lines, `Width` pixels wide and `Period` apart, that slant another way on each rank.
template <int Width, int Period>
bool on_lines(const screen&, int x, int y, int rank) {
  return (x + y * (rank + 1) + static_cast<int>(40 + 40 * std::sin(y / 50.0))) % Period < Width;
}

constexpr screen screens[] = {{"1080p", 1920, 1080}, {"4K", 3840, 2160}};
constexpr format formats[] = {
    {"float blend", ICET_IMAGE_COLOR_RGBA_FLOAT, true, false},
    {"8-bit blend", ICET_IMAGE_COLOR_RGBA_UBYTE, true, false},
    {"8-bit z-buffer with depths", ICET_IMAGE_COLOR_RGBA_UBYTE, false, true},
    {"more: 8-bit z-buffer", ICET_IMAGE_COLOR_RGBA_UBYTE, false, false},
    {"more: float z-buffer with depths", ICET_IMAGE_COLOR_RGBA_FLOAT, false, true}};
constexpr pattern patterns[] = {{"full", at_random<1000>},
                                {"quarter", in_quarter},
                                {"quarter with viewport", in_quarter, true},
                                {"1% at random", at_random<10>},
                                {"10% at random", at_random<100>},
                                {"thin lines", on_lines<2, 61>},
                                {"more: 0.1% at random", at_random<1>},
                                {"more: 50% at random", at_random<500>},
                                {"more: 95% at random", at_random<950>},
                                {"more: 99% at random", at_random<990>},
                                {"more: stripes", on_lines<20, 50>},
                                {"more: bands", on_lines<90, 200>}};

struct picture {
  std::vector<float> reals, depths;
  std::vector<IceTUByte> bytes;

  picture(const screen& s, const format& f, const pattern& p, int rank) {
    const std::size_t n = std::size_t(s.width) * s.height;
    f.color == ICET_IMAGE_COLOR_RGBA_FLOAT ? reals.resize(4 * n) : bytes.resize(4 * n);
    depths.assign(f.blends ? 0 : n, 1);
    for (int y = 0, i = 0; y < s.height; ++y) {
      for (int x = 0; x < s.width; ++x, ++i) {
        if (!p.is_drawn(s, x, y, rank)) continue;
        const float alpha = 0.1F + 0.8F * noise(i, rank);
        if (!f.blends) depths[i] = alpha;
        for (int c = 0; c < 4; ++c) {
          const float value = alpha / static_cast<float>(4 - c);
          if (bytes.empty()) reals[4 * i + c] = value;
          if (reals.empty()) bytes[4 * i + c] = static_cast<IceTUByte>(255 * value);
        }
      }
    }
  }
};

/// A context of one library.
class renderer {
 public:
  explicit renderer(const char* path) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    require(library_ != nullptr, dlerror());
    IceTCommunicator comm = CALL(library_, icetCreateMPICommunicator)(MPI_COMM_WORLD);
    CALL(library_, icetCreateContext)(comm);
    CALL(library_, icetDestroyMPICommunicator)(comm);
    CALL(library_, icetStrategy)(ICET_STRATEGY_SEQUENTIAL);
  }

  void set_up(const screen& s, const format& f) const {
    CALL(library_, icetResetTiles)();
    CALL(library_, icetAddTile)(0, 0, s.width, s.height, 0);
    CALL(library_, icetSetColorFormat)(f.color);
    CALL(library_, icetSetDepthFormat)(f.blends ? ICET_IMAGE_DEPTH_NONE : ICET_IMAGE_DEPTH_FLOAT);
    CALL(library_, icetCompositeMode)
    (f.blends ? ICET_COMPOSITE_MODE_BLEND : ICET_COMPOSITE_MODE_Z_BUFFER);
    turn(ICET_ORDERED_COMPOSITE, f.blends);
    turn(ICET_COMPOSITE_ONE_BUFFER, !f.keeps_depths);
  }

  void choose(IceTEnum strategy, IceTEnum single_image, bool interlaces) const {
    CALL(library_, icetStrategy)(strategy);
    CALL(library_, icetSingleImageStrategy)(single_image);
    turn(ICET_INTERLACE_IMAGES, interlaces);
  }

  void composite(const picture& in, const IceTInt* viewport) {
    const float clear[4] = {};
    const void* colors =
        in.bytes.empty() ? static_cast<const void*>(in.reals.data()) : in.bytes.data();
    result_ = CALL(library_, icetCompositeImage)(colors, in.depths.data(), viewport, nullptr,
                                                 nullptr, clear);
  }

  [[nodiscard]] std::vector<IceTUByte> colors() const {
    std::vector<IceTUByte> all(std::size_t{4} * CALL(library_, icetImageGetNumPixels)(result_));
    CALL(library_, icetImageCopyColorub)(result_, all.data(), ICET_IMAGE_COLOR_RGBA_UBYTE);
    return all;
  }

 private:
  void turn(IceTEnum feature, bool on) const {
    (on ? CALL(library_, icetEnable) : CALL(library_, icetDisable))(feature);
  }

  void* library_;
  IceTImage result_{};
};

struct strategy {
  const char* name;
  IceTEnum tiles, single_image;
  bool interlaces = false;
};

// The first is ParaView's. On two ranks radix-k, radix-kr and the binary swaps are one exchange.
constexpr strategy strategies[] = {
    {"default", ICET_STRATEGY_SEQUENTIAL, ICET_SINGLE_IMAGE_STRATEGY_AUTOMATIC, true},
    {"radix-k", ICET_STRATEGY_SEQUENTIAL, ICET_SINGLE_IMAGE_STRATEGY_RADIXK},
    {"tree", ICET_STRATEGY_SEQUENTIAL, ICET_SINGLE_IMAGE_STRATEGY_TREE},
    {"direct", ICET_STRATEGY_DIRECT, ICET_SINGLE_IMAGE_STRATEGY_AUTOMATIC}};

void time_row(upsweep::mpi::communicator& comm, renderer& ours, renderer& theirs,
              const std::string& name, const picture& in, const IceTInt* viewport) {
  std::vector<std::function<void()>> entrants;
  for (const strategy& how : strategies) {
    entrants.emplace_back([&] {
      theirs.choose(how.tiles, how.single_image, how.interlaces);
      theirs.composite(in, viewport);
    });
  }
  entrants.emplace_back([&] { ours.composite(in, viewport); });
  const auto t = upsweep::cli::measure_latencies(comm, entrants, seconds_for_each_entrant);
  entrants[0]();
  if (comm.rank() != 0) return;
  require(std::ranges::equal(ours.colors(), theirs.colors(),
                             [](int a, int b) { return std::abs(a - b) <= 1; }),
          "the libraries made different pictures");
  const auto best = std::min_element(t.begin(), t.end() - 1);
  std::printf("| %-55s | %6.2f ms | %5.2fx | %5.2fx, %-7s |\n", name.c_str(), t.back() * 1e3,
              t[0] / t.back(), *best / t.back(), strategies[best - t.begin()].name);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  require(argc > 2, "usage: bench_icet UPSWEEP_LIBRARY ICET_MPI_LIBRARY [REGEX]");
  const std::regex wanted(argc > 3 ? argv[3] : "");
  const bool wants_more = argc > 3 && std::strstr(argv[3], "more") != nullptr;
  upsweep::mpi::communicator comm(MPI_COMM_WORLD);
  renderer ours(argv[1]), theirs(argv[2]);
  if (comm.rank() == 0) {
    std::puts(
        "| Work | upsweep | Against IceT's default | Against its best |\n| --- | --- | --- | --- "
        "|");
  }
  for (const screen& s : screens) {
    for (const format& f : formats) {
      for (const pattern& p : patterns) {
        const std::string name = std::string(s.name) + " " + f.name + ", " + p.name;
        if (!std::regex_search(name, wanted) ||
            (name.find("more") != std::string::npos && !wants_more))
          continue;
        ours.set_up(s, f);
        theirs.set_up(s, f);
        const IceTInt quarter[] = {0, 0, s.width / 2, s.height / 2};
        time_row(comm, ours, theirs, name, {s, f, p, comm.rank()},
                 p.gives_viewport ? quarter : nullptr);
      }
    }
  }
  MPI_Finalize();
}
