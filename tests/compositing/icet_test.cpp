// libupsweep_icet, against plain loops. paraview/test_against_icet.py also runs the suite Icet on
// the real IceT, and compares the two libraries' transcripts.
#include <cfloat>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <utility>

#include "compositing/icet_scene.hpp"
#include "mpi/support.hpp"

namespace upsweep::test {
namespace {

constexpr gl_matrix no_transform{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
constexpr std::array<float, 4> clear_color{};

std::vector<double> state_of(IceTEnum name) {
  std::vector<double> values(100, DBL_MAX);
  icetGetDoublev(name, values.data());
  std::erase(values, DBL_MAX);
  return values;
}

void expect_state(IceTEnum name, std::initializer_list<double> wanted) {
  EXPECT_EQ(state_of(name), std::vector(wanted)) << "state " << name;
}

/// Appends every documented state but the times to a file in $ICET_TRANSCRIPT, if that is set.
void transcribe(std::uint64_t seed, bool with_contained_viewport) {
  const char* folder = std::getenv("ICET_TRANSCRIPT");
  if (folder == nullptr) return;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::FILE* file = std::fopen((folder + ("/" + std::to_string(rank))).c_str(), "a");
  const auto print = [&](IceTEnum first, IceTEnum last) {
    for (IceTEnum name = first; name <= last; ++name) {
      std::fprintf(file, "scene %d, state 0x%X:", static_cast<int>(seed), name);
      for (const double value : state_of(name)) std::fprintf(file, " %a", value);
      std::fprintf(file, "; error 0x%X\n", icetGetError());
    }
  };
  print(0, ICET_DRAW_FUNCTION);
  print(ICET_IS_DRAWING_FRAME, ICET_MODELVIEW_MATRIX);
  if (with_contained_viewport) print(ICET_CONTAINED_VIEWPORT, ICET_CONTAINED_VIEWPORT);
  print(ICET_TRUE_BACKGROUND_COLOR, ICET_TRUE_BACKGROUND_COLOR_WORD);
  print(ICET_VALID_PIXELS_TILE, ICET_VALID_PIXELS_NUM);
  print(ICET_FLOATING_VIEWPORT, ICET_RENDER_EMPTY_IMAGES);
  std::fclose(file);
}

// What a callback draws, and how often it has.
const icet_scene* drawn_scene = nullptr;
int drawing_rank = 0, callbacks = 0;

/// Fills an image whose corner is at (x, y) of the display. Outside `wanted` it draws rubbish.
void paint(void* colors, float* depths, gl_viewport image, const IceTInt* wanted,
           const float* background) {
  const IceTEnum format = drawn_scene->color_format;
  const int channels = format == ICET_IMAGE_COLOR_NONE        ? 0
                       : format == ICET_IMAGE_COLOR_RGB_FLOAT ? 3
                                                              : 4;
  for (int i = 0; i < image[2] * image[3]; ++i) {
    const int x = i % image[2], y = i / image[2];
    const bool is_read =
        x >= wanted[0] && x < wanted[0] + wanted[2] && y >= wanted[1] && y < wanted[1] + wanted[3];
    const icet_fragment own =
        is_read ? drawn_scene->fragment_at(drawing_rank, image[0] + x, image[1] + y)
                : icet_fragment{{255, 255, 0, 255}, 0};
    if (depths != nullptr) depths[i] = own.depth;
    for (int c = 0; c < channels; ++c) {
      const float value = own.depth == 1 ? 255 * background[c] : own.color[c];
      if (format == ICET_IMAGE_COLOR_RGBA_UBYTE) {
        static_cast<IceTUByte*>(colors)[4 * i + c] = static_cast<IceTUByte>(value);
      } else {
        static_cast<float*>(colors)[channels * i + c] = value / 255;
      }
    }
  }
}

/// It learns from the matrices alone which part of the display it has been asked for.
void draw_scene(const double* projection, const double* modelview, const float* background,
                const IceTInt* wanted, IceTImage result) {
  const icet_scene& s = *drawn_scene;
  ++callbacks;
  gl_viewport image{0, 0, icetImageGetWidth(result), icetImageGetHeight(result)};
  std::array<std::array<double, 2>, 2> shifts{};
  for (const int i : {0, 1}) {
    const std::array<double, 3> point{0.7 * i, -0.9 * i, 0.2 * i};
    std::array<double, 2> on_display{}, here{};
    icet_scene::project(s.projection.data(), s.modelview.data(), point, s.display[2], s.display[3],
                        on_display);
    icet_scene::project(projection, modelview, point, image[2], image[3], here);
    shifts[i] = {on_display[0] - here[0], on_display[1] - here[1]};
  }
  for (const int axis : {0, 1}) {
    image[axis] = static_cast<int>(std::lround(shifts[0][axis]));
    EXPECT_LT(std::abs(shifts[0][axis] - image[axis]) + std::abs(shifts[1][axis] - image[axis]),
              1e-9);
  }
  void* colors = s.color_format == ICET_IMAGE_COLOR_RGBA_UBYTE
                     ? static_cast<void*>(icetImageGetColorui(result))
                 : s.color_format != ICET_IMAGE_COLOR_NONE ? icetImageGetColorf(result)
                                                           : nullptr;
  paint(colors, s.blends ? nullptr : icetImageGetDepthf(result), image, wanted, background);
}

IceTImage render(const icet_scene& s, int rank) {
  const auto turn = [](IceTEnum feature, bool on) { (on ? icetEnable : icetDisable)(feature); };
  drawn_scene = &s;
  drawing_rank = rank;
  callbacks = 0;
  icetResetTiles();
  for (std::size_t t = 0; t < s.tiles.size(); ++t) {
    icetAddTile(s.tiles[t][0], s.tiles[t][1], s.tiles[t][2], s.tiles[t][3], s.displays[t]);
  }
  if (rank % 2 == 1) icetPhysicalRenderSize(97, 33);
  icetStrategy(s.strategy);
  icetSetColorFormat(s.color_format);
  icetSetDepthFormat(s.blends ? ICET_IMAGE_DEPTH_NONE : ICET_IMAGE_DEPTH_FLOAT);
  icetCompositeMode(s.blends ? ICET_COMPOSITE_MODE_BLEND : ICET_COMPOSITE_MODE_Z_BUFFER);
  if (s.is_ordered) icetCompositeOrder(s.order.data());
  turn(ICET_ORDERED_COMPOSITE, s.is_ordered);
  turn(ICET_CORRECT_COLORED_BACKGROUND, s.corrects);
  turn(ICET_COMPOSITE_ONE_BUFFER, !s.keeps_depths);
  turn(ICET_FLOATING_VIEWPORT, s.floats_viewport && !s.draws_empty);
  turn(ICET_RENDER_EMPTY_IMAGES, s.draws_empty);
  icetDataReplicationGroupColor(rank / s.replicas);
  const auto& box = s.solids[rank / s.replicas].box;
  icetBoundingBoxd(box[0], box[1], box[2], box[3], box[4], box[5]);
  icetDrawCallback(draw_scene);
  if (!s.is_prerendered)
    return icetDrawFrame(s.projection.data(), s.modelview.data(), s.background.data());

  gl_viewport valid = s.display;
  if (s.replicas == 1 && rank % 2 == 0) {
    const auto& extent = s.solids[rank].extent;
    for (const int k : {0, 1}) {
      valid[k] = static_cast<int>(std::clamp<double>(extent[k], 0, s.display[2 + k]));
      valid[2 + k] =
          static_cast<int>(std::clamp<double>(extent[2 + k], valid[k], s.display[2 + k])) -
          valid[k];
    }
  }
  std::vector<float> depths(std::size_t{1} * s.display[2] * s.display[3]),
      colors(4 * depths.size());
  paint(colors.data(), depths.data(), s.display, valid.data(),
        (s.blends ? clear_color : s.background).data());
  return icetCompositeImage(s.color_format == ICET_IMAGE_COLOR_NONE ? nullptr : colors.data(),
                            s.blends ? nullptr : depths.data(), valid.data(), s.projection.data(),
                            s.modelview.data(), s.background.data());
}

/// Returns how many of its pixels have something drawn.
int expect_tile(const icet_scene& s, gl_viewport tile, IceTImage image) {
  const bool has_colors = s.color_format != ICET_IMAGE_COLOR_NONE;
  const bool has_depths = !s.blends && (s.keeps_depths || !has_colors);
  EXPECT_EQ(icetImageGetColorFormat(image), s.color_format);
  EXPECT_EQ(icetImageGetDepthFormat(image),
            has_depths ? ICET_IMAGE_DEPTH_FLOAT : ICET_IMAGE_DEPTH_NONE);
  EXPECT_TRUE(icetImageGetWidth(image) == tile[2] && icetImageGetHeight(image) == tile[3]);
  const std::size_t n = icetImageGetNumPixels(image);
  std::vector<float> rgba(4 * n), rgb(3 * n), depths(n);
  std::vector<IceTUByte> bytes(4 * n);
  if (has_depths) icetImageCopyDepthf(image, depths.data(), ICET_IMAGE_DEPTH_FLOAT);
  if (has_colors) {
    icetImageCopyColorf(image, rgba.data(), ICET_IMAGE_COLOR_RGBA_FLOAT);
    icetImageCopyColorf(image, rgb.data(), ICET_IMAGE_COLOR_RGB_FLOAT);
    icetImageCopyColorub(image, bytes.data(), ICET_IMAGE_COLOR_RGBA_UBYTE);
  }
  const bool rounds = s.blends && s.color_format == ICET_IMAGE_COLOR_RGBA_UBYTE;
  const double allowed = rounds ? static_cast<double>(s.order.size() + 1) / 255 : 1e-5;
  int wrong = 0, drawn = 0;
  for (int i = 0; i < static_cast<int>(n); ++i) {
    icet_fragment wanted =
        s.composite_at(tile[0] - s.display[0] + i % tile[2], tile[1] - s.display[1] + i / tile[2]);
    drawn += wanted.color != s.background && wanted.color != clear_color;
    if (s.color_format == ICET_IMAGE_COLOR_RGB_FLOAT) wanted.color[3] = 1;
    wrong += has_depths && depths[i] != wanted.depth;
    for (int c = 0; has_colors && c < 4; ++c) {
      const float found = rgba[4 * i + c];
      wrong += !(std::abs(found - wanted.color[c]) <= allowed) ||
               (c < 3 && rgb[3 * i + c] != found) ||
               bytes[4 * i + c] != static_cast<IceTUByte>(255 * found);
    }
  }
  EXPECT_EQ(wrong, 0);
  return drawn;
}

void try_scenes(std::initializer_list<int> sizes, std::uint64_t count) {
  for_each_group(sizes, [count](mpi::communicator& comm) {
    const icet_context context(comm.native());
    std::array drawn{0};
    for (std::uint64_t seed = 0; seed < count; ++seed) {
      SCOPED_TRACE("scene " + std::to_string(seed));
      const icet_scene s(comm.size(), 1000 * seed + comm.size());
      const IceTImage image = render(s, comm.rank());
      const std::size_t shown = std::ranges::find(s.displays, comm.rank()) - s.displays.begin();
      if (shown < s.tiles.size()) drawn[0] += expect_tile(s, s.tiles[shown], image);
      EXPECT_EQ(icetGetError(), ICET_NO_ERROR);
      EXPECT_TRUE(s.is_prerendered ? callbacks == 0
                                   : !s.draws_empty || callbacks == std::ssize(s.tiles));
      transcribe(seed, s.replicas == 1 && state_of(ICET_NUM_CONTAINED_TILES)[0] > 0);
    }
    comm.allreduce(drawn, drawn);
    EXPECT_GT(drawn[0], 100 * count);
  });
}

TEST(Icet, RandomScenesMatchTheSerialComposite) { try_scenes({5, 4, 2, 1}, 50); }
TEST(SlowIcet, MoreRandomScenesMatchTheSerialComposite) { try_scenes({7, 4, 3, 2, 1}, 600); }

TEST(BeyondIcet, RandomScenesMatchOnSeveralNodes) {
  for (const char* nodes : {"0,0,1", "0,1,0,1"}) {  // in the first, a rank has a node to itself
    setenv("UPSWEEP_NODES", nodes, 1);
    try_scenes({4}, 10);
  }
  unsetenv("UPSWEEP_NODES");
}

TEST(Icet, KeepsStateByContext) {
  for_each_group({3}, [](mpi::communicator& comm) {
    const icet_context first(comm.native());
    expect_state(ICET_STRATEGY, {-1});
    expect_state(ICET_COLOR_FORMAT, {ICET_IMAGE_COLOR_RGBA_UBYTE});
    expect_state(ICET_DATA_REPLICATION_GROUP, {1.0 * comm.rank()});
    EXPECT_EQ(icetAddTile(-5, 2, 10, 20, 2), 0);
    EXPECT_EQ(icetAddTile(7, 1, 30, 4, 0), 1);
    icetStrategy(ICET_STRATEGY_VTREE);
    icetSingleImageStrategy(ICET_SINGLE_IMAGE_STRATEGY_BSWAP_FOLDING);
    icetCompositeOrder(std::array{2, 0, 1}.data());
    expect_state(ICET_PROCESS_ORDERS, {1, 2, 0});
    icetBoundingVertices(2, ICET_FLOAT, 12, 2, std::array<float, 5>{1, 2, 9, 3, 4}.data());

    const icet_context second(comm.native());
    EXPECT_EQ(icetGetContext(), second.handle);
    expect_state(ICET_NUM_TILES, {0});
    icetCopyState(second.handle, first.handle);
    expect_state(ICET_GLOBAL_VIEWPORT, {-5, 1, 42, 21});
    expect_state(ICET_TILE_DISPLAYED, {comm.rank() == 1 ? -1 : 1 - comm.rank() / 2.0});
    expect_state(ICET_PHYSICAL_RENDER_WIDTH, {30});
    expect_state(ICET_COMPOSITE_ORDER, {0, 1, 2});
    expect_state(ICET_GEOMETRY_BOUNDS, {1, 2, 0, 3, 4, 0});
    expect_state(ICET_STRATEGY_SUPPORTS_ORDERING, {0});
    EXPECT_STREQ(icetGetStrategyName(), "Virtual Tree");
    EXPECT_STREQ(icetGetSingleImageStrategyName(), "Folded Binary Swap");
    icetResetTiles();
    icetSetContext(first.handle);
    expect_state(ICET_DISPLAY_NODES, {2, 0});
    EXPECT_EQ(icetGetError(), ICET_NO_ERROR);
  });
}

TEST(Icet, ADirectBlendHasNoBackgroundUnlessAskedAndAlphaZeroIsEmpty) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    icetAddTile(0, 0, 2, 1, 1);
    icetStrategy(ICET_STRATEGY_DIRECT);
    icetCompositeMode(ICET_COMPOSITE_MODE_BLEND);
    icetSetDepthFormat(ICET_IMAGE_DEPTH_NONE);
    std::array<IceTUByte, 8> own{};
    if (comm.rank() == 0) own = {9, 9, 9, 0, 1, 2, 3, 4};
    const IceTImage image = icetCompositeImage(own.data(), nullptr, nullptr, nullptr, nullptr,
                                               std::array<float, 4>{1, 1, 1, 1}.data());
    if (comm.rank() == 0) return;
    icetImageCopyColorub(image, own.data(), ICET_IMAGE_COLOR_RGBA_UBYTE);
    EXPECT_TRUE(own == (std::array<IceTUByte, 8>{0, 0, 0, 0, 1, 2, 3, 4}));
  });
}

/// Rank r has the colour r + 1 everywhere, and is nearest at every pixel i with i % ranks = r.
struct interleaved_picture {
  interleaved_picture(const mpi::communicator& comm, int pixels)
      : ranks(comm.size()), colors(pixels, comm.rank() + 1), depths(pixels, 0.5F) {
    for (int i = comm.rank(); i < pixels; i += ranks) depths[i] = 0.25F;
  }

  [[nodiscard]] IceTImage composite(const double* projection = nullptr,
                                    const double* modelview = nullptr) const {
    return icetCompositeImage(colors.data(), depths.data(), nullptr, projection, modelview,
                              clear_color.data());
  }

  void expect_in(IceTImage image) const {
    ASSERT_EQ(icetImageGetNumPixels(image), std::ssize(colors));
    const IceTUInt* found = icetImageGetColorcui(image);
    int wrong = 0;
    for (int i = 0; i < std::ssize(colors); ++i)
      wrong += std::cmp_not_equal(found[i], i % ranks + 1);
    EXPECT_EQ(wrong, 0);
  }

  int ranks;
  std::vector<IceTUInt> colors;
  std::vector<float> depths;
};

/// The mappings and open files of this process that are shared images.
int count_shared_images() {
  const auto is_image = [](const std::string& name) {
    return name.find("upsweep-image") != std::string::npos ? 1 : 0;
  };
  int count = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) count += is_image(line);
  std::error_code closed;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd")) {
    count += is_image(std::filesystem::read_symlink(file, closed));
  }
  return count;
}

TEST(Icet, ViewsChangeTheirSizesByTurnsAndLeaveNothingBehind) {
  for_each_group({3}, [](mpi::communicator& comm) {
    std::array<std::optional<icet_context>, 2> views;
    for (auto& view : views) view.emplace(comm.native());
    int frame = 0;
    // Some results fill huge pages, and some rows are cut into many strips.
    for (const auto& [width, height] : {std::pair{1, 1},
                                        {63, 3},
                                        {1025, 1031},
                                        {1, 701},
                                        {7, 7},
                                        {70001, 2},
                                        {1027, 1033},
                                        {2, 1}}) {
      const int display = frame % 3;
      icetSetContext(views[frame++ % 2]->handle);
      icetStrategy(ICET_STRATEGY_SEQUENTIAL);
      icetResetTiles();
      icetAddTile(0, 0, width, height, display);
      const interleaved_picture own(comm, width * height);
      const IceTImage image = own.composite();
      if (comm.rank() == display) own.expect_in(image);
    }
    views[comm.rank() % 2].reset();  // ranks need not agree on the order
    views[1 - comm.rank() % 2].reset();
    EXPECT_EQ(count_shared_images(), 0);
  });
}

TEST(Icet, TheLastResultCanBeTheNextPicture) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    const interleaved_picture own(comm, 70 * 30);
    icetStrategy(ICET_STRATEGY_SEQUENTIAL);
    icetDisable(ICET_COMPOSITE_ONE_BUFFER);
    icetAddTile(0, 0, 70, 30, 0);
    IceTImage image = own.composite();
    // A new display rank needs new memory, which takes the old away.
    for (const int display : {0, 1}) {
      icetResetTiles();
      icetAddTile(0, 0, 70, 30, display);
      image = comm.rank() != 0
                  ? own.composite()
                  : icetCompositeImage(icetImageGetColorcui(image), icetImageGetDepthcf(image),
                                       nullptr, nullptr, nullptr, clear_color.data());
      if (comm.rank() == display) own.expect_in(image);
    }
    EXPECT_EQ(icetGetError(), ICET_NO_ERROR);
  });
}

IceTImage first_pass{};

/// Shades the depths of `first_pass`, on the rank that has them.
void draw_second_pass(const double*, const double*, const float*, const IceTInt*,
                      IceTImage result) {
  const std::span colors(icetImageGetColorf(result),
                         std::size_t{4} * icetImageGetNumPixels(result));
  std::ranges::fill(colors, 0.0F);
  if (icetImageIsNull(first_pass) != 0) return;
  const float* depths = icetImageGetDepthcf(first_pass);
  ASSERT_NE(depths, nullptr);
  for (std::size_t i = 0; i < colors.size(); ++i) colors[i] = depths[i / 4];
}

TEST(Icet, TheCallbackCanReadTheLastResult) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    icetStrategy(ICET_STRATEGY_SEQUENTIAL);
    icetDisable(ICET_COMPOSITE_ONE_BUFFER);
    icetAddTile(0, 0, 70, 30, 0);
    first_pass = interleaved_picture(comm, 70 * 30).composite();
    icetSetColorFormat(ICET_IMAGE_COLOR_RGBA_FLOAT);
    icetSetDepthFormat(ICET_IMAGE_DEPTH_NONE);
    icetCompositeMode(ICET_COMPOSITE_MODE_BLEND);
    icetDrawCallback(draw_second_pass);
    const IceTImage image =
        icetDrawFrame(no_transform.data(), no_transform.data(), clear_color.data());
    if (comm.rank() != 0) return;
    const std::span colors(icetImageGetColorcf(image), std::size_t{4} * 70 * 30);
    EXPECT_EQ(std::ranges::count(colors, 0.25F), std::ssize(colors));
  });
}

TEST(Icet, BoundsAreClearedUnlessBothMatricesAreGiven) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    const interleaved_picture own(comm, 20 * 10);
    icetStrategy(ICET_STRATEGY_SEQUENTIAL);
    icetAddTile(0, 0, 20, 10, 0);
    for (const double* projection : {no_transform.data(), static_cast<const double*>(nullptr)}) {
      icetBoundingBoxd(0, 0.5, 0, 0.5, 0, 0.5);
      const IceTImage image = own.composite(projection, nullptr);
      if (comm.rank() == 0) own.expect_in(image);
      EXPECT_EQ(icetGetError(), ICET_INVALID_VALUE);
      expect_state(ICET_NUM_BOUNDING_VERTS, {0});
    }
  });
}

#define EXPECT_RAISES(call, code) ((call), [] { EXPECT_EQ(icetGetError(), code); }())

void draw_again(const double* projection, const double* modelview, const float* background,
                const IceTInt*, IceTImage result) {
  ++callbacks;
  EXPECT_RAISES(icetDrawFrame(projection, modelview, background), ICET_INVALID_OPERATION);
  EXPECT_RAISES(icetSetColorFormat(ICET_IMAGE_COLOR_NONE), ICET_INVALID_OPERATION);
  EXPECT_RAISES(icetImageGetColorcf(result), ICET_INVALID_OPERATION);
  std::fill_n(icetImageGetDepthf(result), icetImageGetNumPixels(result), 1.0F);
}

IceTImage draw_plainly() {
  return icetDrawFrame(no_transform.data(), no_transform.data(), clear_color.data());
}

TEST(Icet, AWrongArgumentLeavesACode) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    std::array<IceTEnum, 4> values{};
    EXPECT_RAISES(icetGetStrategyName(), ICET_INVALID_ENUM);
    EXPECT_RAISES(icetStrategy(ICET_COMPOSITE_MODE_BLEND), ICET_INVALID_ENUM);
    EXPECT_RAISES(icetSetDepthFormat(ICET_IMAGE_COLOR_NONE), ICET_INVALID_ENUM);
    EXPECT_RAISES(icetEnable(ICET_RANK), ICET_INVALID_VALUE);
    EXPECT_RAISES(icetGetEnumv(4, values.data()), ICET_INVALID_ENUM);
    EXPECT_RAISES(icetGetEnumv(ICET_BACKGROUND_COLOR, values.data()), ICET_BAD_CAST);
    EXPECT_RAISES(icetCompositeOrder(std::array{1, 1}.data()), ICET_INVALID_VALUE);
    EXPECT_RAISES(icetDataReplicationGroup(1, std::array{1 - comm.rank()}.data()),
                  ICET_INVALID_VALUE);
    EXPECT_RAISES(icetAddTile(0, 0, 0, 4, 0), ICET_INVALID_VALUE);
    EXPECT_RAISES(icetAddTile(0, 0, 4, 4, 2), ICET_INVALID_VALUE);
    icetAddTile(0, 0, 4, 4, 0);
    EXPECT_RAISES(icetAddTile(4, 0, 4, 4, 0), ICET_INVALID_VALUE);
    icetStrategy(ICET_STRATEGY_SEQUENTIAL);
    EXPECT_RAISES(draw_plainly(), ICET_INVALID_OPERATION);
    icetDrawCallback(draw_again);
    callbacks = 0;
    EXPECT_EQ(icetImageGetNumPixels(draw_plainly()), comm.rank() == 0 ? 16 : 0);
    EXPECT_EQ(callbacks, 1);
  });
}

// Where IceT would hang, crash or misread.
TEST(BeyondIcet, AFrameThatOneRankCannotDrawFailsOnAllAndDoesNoHarm) {
  for_each_group({3}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    const bool is_odd = comm.rank() == 1;
    const std::vector<float> pixels(64, 0.5F);
    const auto fails = [&](const float* colors) {
      const IceTImage image =
          icetCompositeImage(colors, pixels.data(), nullptr, nullptr, nullptr, clear_color.data());
      const bool raised = icetGetError() != ICET_NO_ERROR;
      EXPECT_EQ(icetImageIsNull(image) != 0, raised || comm.rank() != 0);
      return raised;
    };
    icetAddTile(0, 0, 4, 4, 0);
    if (!is_odd) icetStrategy(ICET_STRATEGY_DIRECT);
    EXPECT_TRUE(fails(pixels.data()));
    icetStrategy(ICET_STRATEGY_DIRECT);
    EXPECT_TRUE(fails(is_odd ? nullptr : pixels.data()));
    if (is_odd) icetSetColorFormat(ICET_IMAGE_COLOR_RGB_FLOAT);
    EXPECT_TRUE(fails(pixels.data()));
    icetSetColorFormat(ICET_IMAGE_COLOR_RGB_FLOAT);
    EXPECT_FALSE(fails(pixels.data()));
    if (is_odd) icetCompositeOrder(std::array{2, 1, 0}.data());  // its own place stays
    EXPECT_FALSE(fails(pixels.data()));
    icetEnable(ICET_ORDERED_COMPOSITE);
    EXPECT_TRUE(fails(pixels.data()));
    icetDisable(ICET_ORDERED_COMPOSITE);
    if (is_odd) icetAddTile(0, 0, 2, 2, 1);
    EXPECT_TRUE(fails(pixels.data()));
    EXPECT_RAISES(icetCompositeOrder(std::array{0, 1, 99}.data()), ICET_INVALID_VALUE);
    EXPECT_RAISES(icetAddTile(0, 0, 1 << 16, 1 << 16, 2), ICET_INVALID_VALUE);
  });
}

TEST(BeyondIcet, ReadsVerticesOfEveryTypeAndBoundsThatAreNotFinite) {
  for_each_group({1}, [](mpi::communicator& comm) {
    const icet_context context(comm.native());
    icetBoundingVertices(4, ICET_SHORT, 0, 2,
                         std::array<IceTShort, 8>{2, 4, 6, 2, 1, 2, 3, -4}.data());
    expect_state(ICET_GEOMETRY_BOUNDS, {1, 2, 3, -0.25, -0.5, -0.75});
    icetBoundingVertices(1, ICET_DOUBLE, 16, 2, std::array<double, 3>{5, 0, 6}.data());
    expect_state(ICET_GEOMETRY_BOUNDS, {5, 0, 0, 6, 0, 0});
    icetAddTile(3, 4, 10, 20, 0);
    icetStrategy(ICET_STRATEGY_SEQUENTIAL);
    icetDrawCallback(draw_again);
    callbacks = 0;
    icetBoundingVertices(1, ICET_FLOAT, 0, 1, std::array{FLT_MAX}.data());  // ParaView's "nothing"
    draw_plainly();
    EXPECT_EQ(callbacks, 0);
    icetBoundingBoxf(-INFINITY, INFINITY, -INFINITY, INFINITY, 0, 0);
    draw_plainly();
    expect_state(ICET_CONTAINED_VIEWPORT, {3, 4, 10, 20});
    icetBoundingBoxf(-0.5F, 0.1F, 0.05F, 7, 0, 0);
    draw_plainly();
    expect_state(ICET_CONTAINED_VIEWPORT, {5, 14, 4, 10});
  });
}

}  // namespace
}  // namespace upsweep::test
