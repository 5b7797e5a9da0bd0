// Random scenes through libupsweep_icet, against plain loops. paraview/test_against_icet.py also
// runs the suite Icet on the real IceT, and compares the two libraries' transcripts.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "compositing/icet_scene.hpp"
#include "mpi/support.hpp"

namespace upsweep::test {
namespace {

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

}  // namespace
}  // namespace upsweep::test
