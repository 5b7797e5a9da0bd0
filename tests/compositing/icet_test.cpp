// The state, errors and lifetimes of libupsweep_icet. The suite Icet also runs on the real IceT.
#include <cfloat>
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

void expect_state(IceTEnum name, std::initializer_list<double> wanted) {
  EXPECT_EQ(state_of(name), std::vector(wanted)) << "state " << name;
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

int draws = 0;

void draw_again(const double* projection, const double* modelview, const float* background,
                const IceTInt*, IceTImage result) {
  ++draws;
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
    draws = 0;
    EXPECT_EQ(icetImageGetNumPixels(draw_plainly()), comm.rank() == 0 ? 16 : 0);
    EXPECT_EQ(draws, 1);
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
    draws = 0;
    icetBoundingVertices(1, ICET_FLOAT, 0, 1, std::array{FLT_MAX}.data());  // ParaView's "nothing"
    draw_plainly();
    EXPECT_EQ(draws, 0);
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
