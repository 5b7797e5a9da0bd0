// The compositor's further formats, tiles, strides and shared images, against the serial composite.
#include <stdexcept>

#include "compositing/scene.hpp"

namespace upsweep::test {
namespace {

/// Rank r keeps about `shares[r]` of its pixels, each by chance.
template <class Pixel>
scene<Pixel> scattered_scene(int ranks, std::size_t w, std::size_t h,
                             std::array<double, 3> shares) {
  scene<Pixel> all(ranks, w, h, 0);
  random_bits random(7);
  for (int r = 0; r < ranks; ++r) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (random.unit() < shares[r]) continue;
      all.layers[r].pixels[i] = {};
      all.layers[r].depths[i] = infinite_depth;
    }
  }
  return all;
}

TEST(Compositor, TakesScatteredPixelsOfAnyDensityOnEveryInstructionSet) {
  // So many rows make each one strip, longer than a batch. The scene is the first four.
  constexpr std::size_t width = 2203, height = 200;
  constexpr rectangle drawn{67, 1, 2131, 3};
  for_each_group({3, 2}, [&](mpi::communicator& comm) {
    compositor c(comm, width, height);
    const auto try_all = [&]<class Pixel>(scene<Pixel> all, Pixel background) {
      const picture<Pixel> uncropped = all.layers[comm.rank()];
      for (int r = 0; r < comm.size(); ++r) all.crop(r, drawn);
      picture<Pixel> in = uncropped, image(comm.rank() == 1 ? width * height : 0);
      in.pixels.erase(in.pixels.begin(), in.pixels.begin() + width + drawn.x);
      in.depths.erase(in.depths.begin(), in.depths.begin() + width + drawn.x);
      for_each_isa([&] {
        for (const operation what : all_operations) {
          frame_options<Pixel> options{
              .drawn = drawn, .background = background, .row_stride = width};
          if (what == operation::nearest) options.depth_image = image.depths;
          composite(c, what, in, all.positions[comm.rank()], image, 1, options);
          EXPECT_TRUE(comm.rank() != 1 || all.matches(what, image, options, {0, 0, all.size()}, 0));
        }
      });
    };
    for (const std::array<double, 3> shares :
         {std::array{0.01, 0.03, 0.001}, {0.1, 1.0, 0.5}, {0.0, 0.9, 0.0}}) {
      try_all(scattered_scene<rgba8>(comm.size(), width, 4, shares), {9, 9, 9, 200});
      try_all(scattered_scene<rgba32f>(comm.size(), width, 4, shares), {});
    }
  });
}

TEST(Compositor, AZBufferTakesThreeChannelsOrNone) {
  for_each_group({5, 2, 1}, [](mpi::communicator& comm) {
    compositor c(comm, 151, 9);
    for (const std::size_t run : {0, 2, 200}) {
      const scene<rgba32f> all(comm.size(), 151, 9, run);
      const picture<rgba32f>& own = all.layers[comm.rank()];
      std::vector<rgb32f> colors;
      for (const rgba32f p : own.pixels) colors.push_back({p.r, p.g, p.b});
      for_each_isa([&] {
        picture<rgb32f> out(all.size());
        std::vector<float> alone(all.size());
        c.nearest(colors, own.depths, out.pixels, 0,
                  {.background = {1, 2, 3}, .far_depth = 2, .depth_image = out.depths});
        c.nearest_depths(own.depths, alone, 0, {.far_depth = 2});
        std::size_t wrong = 0;
        for (std::size_t i = 0; comm.rank() == 0 && i < all.size(); ++i) {
          const auto [rgba, depth] =
              all.serial(operation::nearest, i, {.background = {1, 2, 3, 1}, .far_depth = 2});
          const rgb32f p = out.pixels[i];
          wrong += p.r != rgba[0] || p.g != rgba[1] || p.b != rgba[2] || out.depths[i] != depth ||
                   alone[i] != depth;
        }
        EXPECT_EQ(wrong, 0);
      });
    }
  });
}

TEST(Compositor, GivesEachDisplayItsTile) {
  for_each_group({7, 3}, [](mpi::communicator& comm) {
    // They overlap, and leave gaps.
    const std::array<display_tile, 3> tiles{
        {{{0, 0, 70, 9}, 2}, {{65, 3, 85, 17}, 0}, {{1, 19, 1, 1}, 1}}};
    scene<rgba8> all(comm.size(), 150, 20, 40);
    const picture<rgba8> uncropped = all.layers[comm.rank()];
    const auto drawn_by = [](std::size_t rank) { return rectangle{rank * 11, rank, 75, 12}; };
    for (int r = 0; r < comm.size(); ++r) all.crop(r, drawn_by(r));
    const auto shown = std::ranges::find(tiles, comm.rank(), &display_tile::rank);
    const rectangle area = shown == tiles.end() ? rectangle{} : shown->area;
    compositor c(comm, 150, 20, {.chunk_bytes = 1000});
    for (const operation what : all_operations) {
      picture<rgba8> out(area.width * area.height);
      frame_options<rgba8> options{
          .drawn = drawn_by(comm.rank()), .background = {1, 2, 3, 4}, .tiles = tiles};
      if (what == operation::nearest && comm.rank() != 2) options.depth_image = out.depths;
      composite(c, what, uncropped, all.positions[comm.rank()], out, no_root, options);
      for (std::size_t y = 0; y < area.height; ++y) {
        EXPECT_TRUE(
            all.matches(what, out, options, {area.x, area.y + y, area.width}, y * area.width));
      }
    }
  });
}

TEST(Compositor, OnOneNodeAllRanksWriteTheRootsImageMemory) {
  for_each_group({6, 3, 2, 1}, [](mpi::communicator& comm) {
    const int rank = comm.rank(), root = comm.size() - 1;
    const scene<rgba32f> all(comm.size(), 131, 17, 70);
    const picture<rgba32f>& own = all.layers[rank];
    const std::size_t n = rank == root ? all.size() : 0;
    compositor c(comm, 131, 17, {.schedule = "binary-swap", .chunk_bytes = 3000});
    c.image_memory(1);
    std::byte* memory = c.image_memory(20 * n).data();
    const std::span image(reinterpret_cast<rgba32f*>(memory), n);
    const std::span depths(reinterpret_cast<float*>(memory + 16 * n), n);
    // Only the root's background counts.
    const rgba32f background = rank == root ? rgba32f{0.1F, 0.2F, 0.3F, 0.5F} : rgba32f{1, 1, 1, 1};

    picture<rgba32f> gathered(n);
    c.blend(own.pixels, all.positions[rank], gathered.pixels, root, {.background = background});
    std::array sent{c.statistics().bytes_sent, std::size_t{0}};
    c.blend(own.pixels, all.positions[rank], image, root, {.background = background});
    sent[1] = c.statistics().bytes_sent;
    EXPECT_TRUE(std::ranges::equal(image, gathered.pixels));
    comm.allreduce(sent, sent);
    EXPECT_TRUE(comm.size() == 1 || sent[1] < sent[0]);

    const frame_options<rgba32f> options{.background = background, .depth_image = depths};
    c.nearest(own.pixels, own.depths, image, root, options);
    std::ranges::copy(image, gathered.pixels.begin());
    std::ranges::copy(depths, gathered.depths.begin());
    EXPECT_TRUE(all.matches(operation::nearest, gathered, options, {0, 0, n}, 0));
  });
}

TEST(Compositor, CanDropClearPixelsAndReorderTies) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const bool first = comm.rank() == 0;
    compositor c(comm, 70, 200);
    for_each_isa([&] {
      std::vector<rgba8> bytes(70 * 200);
      std::vector<rgba32f> reals(70 * 200);
      const std::vector own(bytes.size(), first ? rgba8{9, 9, 9, 0} : rgba8{0, 0, 0, 1});
      c.blend(own, comm.rank(), bytes, 0, {.drops_clear = true});
      c.blend(std::vector(reals.size(), first ? rgba32f{1, 1, 1, -0.0F} : rgba32f{0, 0, 0, 1}),
              comm.rank(), reals, 0, {.drops_clear = true});
      EXPECT_TRUE(!first || bytes == std::vector(bytes.size(), rgba8{0, 0, 0, 1}));
      EXPECT_TRUE(!first || reals == std::vector(reals.size(), rgba32f{0, 0, 0, 1}));
      c.nearest(own, std::vector(own.size(), 0.5F), bytes, 1, {.tie_position = first ? 1 : 0});
      EXPECT_TRUE(first || bytes == own);
    });
  });
}

TEST(Compositor, RefusesWrongTilesStridesAndFormatsOnAllRanks) {
  for_each_group({2}, [](mpi::communicator& comm) {
    compositor c(comm, 8, 4);
    std::vector<rgba8> pixels(32), image(comm.rank() == 0 ? 6 : 0);
    const auto refusal = [&](std::vector<display_tile> tiles, std::size_t stride = 0) {
      return message_of<std::invalid_argument>(
          [&] { c.maximum(pixels, image, 0, {.row_stride = stride, .tiles = tiles}); });
    };
    const display_tile good{{1, 1, 3, 2}, 0};
    EXPECT_CONTAINS(refusal({{{6, 0, 3, 2}, 0}}), "a tile, 3 x 2 at (6, 0), leaves the picture");
    EXPECT_CONTAINS(refusal({{good.area, 2}}), "a tile's rank is 2");
    EXPECT_CONTAINS(refusal({good, good}), "rank 0 has more than one tile");
    EXPECT_CONTAINS(refusal({{{0, 0, 2, 2}, 0}}), "6 pixels, but the tile has 4");
    EXPECT_CONTAINS(refusal({{{comm.rank() == 0 ? 0U : 1U, 0, 3, 2}, 0}}), "disagree on the tiles");
    EXPECT_CONTAINS(refusal({good}, 7), "a row stride of 7 cannot hold 8 x 4");
    EXPECT_CONTAINS(refusal({good}, 9), "a row stride of 9 cannot hold 8 x 4");
    EXPECT_EQ(refusal({good}, 8), "");
    EXPECT_CONTAINS(message_of<std::invalid_argument>(
                        [&] { c.run({.format = compositing::pixel_format::rgb32f}); }),
                    "have no alpha");
    EXPECT_CONTAINS(message_of<std::invalid_argument>([&] { c.nearest_depths({}, {}); }),
                    "the depth image has 0");
  });
}

}  // namespace
}  // namespace upsweep::test
