// The compositor on real processes, against the serial composite.
#include <stdexcept>
#include <string>

#include "compositing/byte_pairs.hpp"
#include "compositing/scene.hpp"
#include "support/caller.hpp"

namespace upsweep::test {
namespace {

void for_each_count(const group_body& body) { for_each_group({12, 10, 2, 8, 3, 1, 7, 5, 6}, body); }
void for_some_counts(const group_body& body) { for_each_group({6, 3, 2, 1}, body); }

std::size_t summed(mpi::communicator& comm, std::size_t mine) {
  std::array value{mine};
  comm.allreduce(value, value);
  return value[0];
}

TEST(Compositor, EveryScheduleMatchesTheSerialComposite) {
  for_each_count([](mpi::communicator& comm) {
    const int rank = comm.rank(), last = comm.size() - 1;
    std::vector<std::string> names(compositing::method::names().begin(),
                                   compositing::method::names().end());
    if (comm.size() == 12) names.insert(names.end(), {"radix-k:3,4", "gmpl:2,3,2"});
    // No rank count divides the size, and the small chunks make many bands.
    const scene<rgba32f> reals(comm.size(), 67, 23, 90);
    const scene<rgba8> bytes(comm.size(), 67, 23, 90, 2);
    for (const std::string& name : names) {
      SCOPED_TRACE(name);
      compositor c(comm, 67, 23, {.schedule = name, .chunk_bytes = 3000});
      for (const operation what : all_operations) {
        expect_serial(c, rank, what, reals, reals.layers[rank], last);
        expect_serial(c, rank, what, bytes, bytes.layers[rank], last / 2);
      }
      expect_serial(c, rank, operation::over, reals, reals.layers[rank], no_root);
    }
  });
}

TEST(Compositor, TakesAnySizeAndAnyPatternOfEmptyPixels) {
  constexpr std::array<std::size_t, 3> shapes[] = {// width, height, longest run
                                                   {0, 0, 0},    {5, 0, 0},     {1, 1, 0},
                                                   {2, 2, 1},    {1, 97, 3},    {130, 31, 1},
                                                   {130, 31, 0}, {9001, 2, 700}};
  for_each_group({7, 4, 1}, [&](mpi::communicator& comm) {
    for (const auto& [width, height, run] : shapes) {
      SCOPED_TRACE(std::to_string(width) + " x " + std::to_string(height));
      const scene<rgba32f> reals(comm.size(), width, height, run);
      const scene<rgba8> bytes(comm.size(), width, height, run);
      compositor c(comm, width, height);
      for (const operation what : all_operations) {
        expect_serial(c, comm.rank(), what, reals, reals.layers[comm.rank()], 0, {}, false);
        expect_serial(c, comm.rank(), what, bytes, bytes.layers[comm.rank()], no_root);
      }
    }
  });
}

TEST(Compositor, StreamsALargeResultFromFullCells) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const scene<rgba32f> all(2, 1021, 301, 5000);
    compositor c(comm, 1021, 301, {.chunk_bytes = ~std::size_t{0}});
    expect_serial(c, comm.rank(), operation::over, all, all.layers[comm.rank()], 0);
    for_each_isa([&] {
      expect_serial(c, comm.rank(), operation::nearest, all, all.layers[comm.rank()], 1);
    });
  });
}

TEST(Compositor, SharesCoverEachPixelOnce) {
  for_each_count([](mpi::communicator& comm) {
    for (const char* name : {"gmpl", "binary-swap"}) {
      compositor c(comm, 211, 13, {.schedule = name, .chunk_bytes = 500});
      std::vector<rgba8> share(c.share_capacity());
      c.blend({}, comm.size() - 1 - comm.rank(), share, no_root);
      std::vector<int> owners(211 * 13);
      for (const strip part : c.share()) {
        for (std::size_t i = 0; i < part.width; ++i) ++owners.at(part.y * 211 + part.x + i);
      }
      comm.allreduce(owners, owners);
      EXPECT_EQ(std::ranges::count(owners, 1), 211 * 13);
    }
  });
}

TEST(Compositor, ReadsOnlyTheRectangleThatARankDrew) {
  for_some_counts([](mpi::communicator& comm) {
    const int rank = comm.rank();
    const rectangle areas[] = {{30, 2, 41, 9}, {0, 0, 1, 20}, {5, 5, 0, 3}, {60, 7, 40, 13}};
    scene<rgba32f> all(comm.size(), 100, 20, 50);
    const picture<rgba32f> uncropped = all.layers[rank];
    for (int r = 0; r < comm.size(); ++r) all.crop(r, areas[r % 4]);
    const rectangle mine = areas[rank % 4];
    picture<rgba32f> cut;
    for (std::size_t i = 0; i < mine.width * mine.height; ++i) {
      const std::size_t at = (mine.y + i / mine.width) * 100 + mine.x + i % mine.width;
      cut.pixels.push_back(uncropped.pixels[at]);
      cut.depths.push_back(uncropped.depths[at]);
    }
    compositor c(comm, 100, 20, {.chunk_bytes = 4000});
    for (const operation what : all_operations) {
      expect_serial(c, rank, what, all, cut, 0, {.drawn = mine});
      expect_serial(c, rank, what, all, uncropped, 0, {.drawn = mine});
    }
  });
}

TEST(Compositor, RanksMayPassNothing) {
  for_some_counts([](mpi::communicator& comm) {
    compositor c(comm, 40, 30);
    for (const int drawer : {0, comm.size() - 1, -1}) {
      scene<rgba8> all(comm.size(), 40, 30, 0);
      for (int r = 0; r < comm.size(); ++r) {
        if (r != drawer) all.crop(r, {});
      }
      const picture<rgba8> mine = comm.rank() == drawer ? all.layers[drawer] : picture<rgba8>();
      for (const operation what : all_operations) {
        expect_serial(c, comm.rank(), what, all, mine, 0);
        EXPECT_EQ(c.statistics().pixels_blended, 0);
      }
    }
  });
}

TEST(Compositor, HasABackgroundAndAFarDepth) {
  for_some_counts([](mpi::communicator& comm) {
    const int rank = comm.rank();
    const scene<rgba32f> reals(comm.size(), 700, 5, 600);
    const scene<rgba8> bytes(comm.size(), 700, 5, 600);
    compositor c(comm, 700, 5);
    for (const operation what : all_operations) {
      expect_serial(c, rank, what, reals, reals.layers[rank], 0,
                    {.background = {0.1F, 0.2F, 0.3F, 0.5F}, .far_depth = 1});
      expect_serial(c, rank, what, bytes, bytes.layers[rank], no_root,
                    {.background = {10, 20, 200, 255}, .far_depth = -1});
    }
  });
}

TEST(Compositor, KnowsWhichPixelsAreEmpty) {
  for_each_group({2}, [](mpi::communicator& comm) {
    const float nan = std::nanf("");
    const bool first = comm.rank() == 0;
    compositor c(comm, 3, 1);
    // Light that hides nothing is not empty, and neither is a clear pixel that has a depth.
    const std::vector<rgba32f> mine =
        first ? std::vector<rgba32f>{{1, 0, 0, 0}, {-0.0F, 0, 0, 0}, {}}
              : std::vector<rgba32f>{{0, 1, 0, 1}, {-2, -2, -2, -2}, {1, 1, 1, 1}};
    std::vector<rgba32f> blended(3), greatest(3), nearest(3);
    c.blend(mine, comm.rank(), blended);
    c.maximum(mine, greatest);
    c.nearest(mine, first ? std::vector{nan, nan, -infinite_depth} : std::vector{5.0F, nan, 0.0F},
              nearest);
    if (!first) return;
    EXPECT_TRUE(blended[0] == (rgba32f{1, 1, 0, 1}));
    EXPECT_TRUE(greatest[1] == (rgba32f{-2, -2, -2, -2}));
    EXPECT_TRUE(nearest == (std::vector<rgba32f>{{0, 1, 0, 1}, {}, {}}));
  });
}

TEST(Compositor, TheMaximumOfZerosOrNanIgnoresTheOrder) {
  for_each_group({3, 2}, [](mpi::communicator& comm) {
    compositor c(comm, 37, 1);  // whole vectors, and a rest
    for_each_isa([&] {
      for (int odd_rank = 0; odd_rank < comm.size(); ++odd_rank) {
        const bool is_odd = comm.rank() == odd_rank;
        const rgba32f own =
            is_odd ? rgba32f{0.0F, -0.0F, -0.0F, NAN} : rgba32f{-0.0F, 0.0F, -0.0F, 1};
        std::vector<rgba32f> image(37);
        c.maximum(std::vector(37, own), image);
        const auto is_right = [](rgba32f p) {
          return !std::signbit(p.r) && !std::signbit(p.g) && std::signbit(p.b) && std::isnan(p.a);
        };
        EXPECT_TRUE(comm.rank() != 0 || std::ranges::all_of(image, is_right));
      }
    });
  });
}

TEST(Compositor, DepthsOfEitherZeroTieToTheLowestRank) {
  for_each_group({3, 2}, [](mpi::communicator& comm) {
    compositor c(comm, 37, 1);
    const rgba8 own{static_cast<std::uint8_t>(comm.rank() + 1), 0, 0, 0};
    for (const float first : {0.0F, -0.0F}) {
      std::vector<rgba8> image(37, rgba8{1, 0, 0, 0});
      c.nearest(std::vector(37, own), std::vector(37, comm.rank() == 0 ? first : -first), image);
      EXPECT_TRUE(image == std::vector(37, rgba8{1, 0, 0, 0}));
    }
  });
}

TEST(Compositor, NeitherARanksModeNorASmallStackChangesABit) {
  for_each_group({2}, [](mpi::communicator& comm) {
    scene<rgba32f> all(2, 67, 23, 90);
    picture<rgba32f>& own = all.layers[comm.rank()];
    for (rgba32f& pixel : own.pixels) pixel.r *= 1e-39F;
    for (float& depth : own.depths) depth *= 1e-39F;
    const auto frames = [&] {
      compositor c(comm, 67, 23);
      std::vector<rgba32f> images(3 * own.pixels.size());
      const auto image = [&](int i) { return std::span(images).subspan(i * 67 * 23, 67 * 23); };
      c.blend(own.pixels, comm.rank(), image(0));
      c.maximum(own.pixels, image(1));
      c.nearest(own.pixels, own.depths, image(2));
      return images;
    };
    const auto expected = frames();
    for (const float_mode mode : unusual_modes) {
      std::vector<rgba32f> found;
      on_a_small_stack([&] { in_mode(mode, [&] { found = frames(); }); });
      EXPECT_TRUE(found == expected);
    }
  });
}

TEST(Compositor, SendsAndBlendsNoEmptyPixelsAndSpreadsACornerOverAllRanks) {
  for_each_group({8, 3, 10, 2}, [](mpi::communicator& comm) {
    constexpr std::size_t width = 256, height = 160, corner = width * height / 16;
    const std::size_t ranks = comm.size();
    picture<rgba32f> mine(width * height);
    for (std::size_t i = 0; i < corner; ++i) mine.pixels[i / 64 * width + i % 64] = {0, 0, 0, 0.5F};
    compositor c(comm, width, height);
    std::vector<rgba32f> share(c.share_capacity());
    c.blend(std::vector(width * height, mine.pixels[0]), comm.rank(), share, no_root);
    const frame_statistics full = c.statistics();
    c.blend(mine.pixels, comm.rank(), share, no_root);

    const frame_statistics& frame = c.statistics();
    EXPECT_EQ(summed(comm, frame.pixels_blended), corner * (ranks - 1));
    EXPECT_LT(frame.pixels_blended, full.pixels_blended / 13);
    EXPECT_LT(frame.bytes_sent, full.bytes_sent / 13);
    const std::size_t sent = summed(comm, frame.bytes_sent);
    EXPECT_GE(sent, corner * (ranks - 1) * sizeof(rgba32f));
    EXPECT_LT(sent, corner * (ranks - 1) * sizeof(rgba32f) * 21 / 20);
    for (const double part :
         {frame.setup_seconds, frame.pixel_seconds, frame.output_seconds, frame.transfer_seconds}) {
      EXPECT_GT(part, 0);
      EXPECT_LT(part, frame.total_seconds);
    }
  });
}

TEST(Compositor, LaterFramesAllocateNothingAndChangeNoInput) {
  for_each_group({7, 3, 2, 12}, [](mpi::communicator& comm) {
    const int rank = comm.rank(), ranks = comm.size();
    const scene<rgba32f> all(ranks, 64, 24, 2);
    const picture<rgba32f> nothing;
    picture<rgba32f> mine = all.layers[rank], out(all.size());
    for (const char* name : {"gmpl", "binary-swap", "direct-send"}) {
      compositor c(comm, 64, 24, {.schedule = name, .chunk_bytes = 2048});
      for (const operation what : {operation::over, operation::nearest}) {
        composite(c, what, nothing, rank, out, no_root);
        const std::size_t before = allocations();
        for (int frame = 0; frame < ranks; frame += 2) {
          composite(c, what, mine, (rank + frame) % ranks, out, frame);
        }
        EXPECT_EQ(allocations(), before) << name;
      }
    }
    EXPECT_TRUE(mine.pixels == all.layers[rank].pixels && mine.depths == all.layers[rank].depths);
  });
}

TEST(Compositor, TheRootMayReplaceItsOwnPicture) {
  for_some_counts([](mpi::communicator& comm) {
    const scene<rgba8> all(comm.size(), 300, 21, 400);
    compositor c(comm, 300, 21, {.chunk_bytes = 2000});
    for (const operation what : all_operations) {
      picture<rgba8> mine = all.layers[comm.rank()];
      frame_options<rgba8> options{.background = {9, 9, 9, 9}};
      if (what == operation::nearest) options.depth_image = mine.depths;
      composite(c, what, mine, all.positions[comm.rank()], mine, 0, options);
      EXPECT_TRUE(comm.rank() != 0 || all.matches(what, mine, options, {0, 0, all.size()}, 0));
    }
  });
}

TEST(Compositor, EveryInstructionSetAndChunkSizeGivesTheSameBits) {
  for_each_group({3}, [](mpi::communicator& comm) {
    const auto try_all = [&]<class Pixel>(const scene<Pixel>& all) {
      for (const operation what : all_operations) {
        std::vector<Pixel> first;
        std::size_t chunk = 100;
        for_each_isa([&] {
          compositor c(comm, all.width, all.height, {.chunk_bytes = chunk *= 8});
          picture<Pixel> out(all.size());
          composite(c, what, all.layers[comm.rank()], all.positions[comm.rank()], out, 0);
          if (first.empty()) first = out.pixels;
          EXPECT_TRUE(out.pixels == first);
        });
      }
    };
    try_all(scene<rgba32f>(3, 333, 9, 150));
    try_all(scene<rgba8>(3, 333, 9, 150));
  });
}

std::string refusal_of(const std::function<void()>& call) {
  return message_of<std::invalid_argument>(call);
}

TEST(Compositor, RanksThatDisagreeAtTheStartAllGetAnError) {
  for_each_group({7, 3, 2}, [](mpi::communicator& comm) {
    const bool odd = comm.rank() == 1;
    const auto make = [&](std::size_t width, std::size_t height, const char* schedule = "auto") {
      return refusal_of([&] { compositor(comm, width, height, {.schedule = schedule}); });
    };
    EXPECT_CONTAINS(make(odd ? 4 : 6, odd ? 6 : 4), "disagree on the image size: 6 x 4 and 4 x 6");
    EXPECT_CONTAINS(make(4, 4, odd ? "direct-send" : "gmpl"), "disagree on the schedule");
    EXPECT_CONTAINS(make(4, 4, odd ? "fastest" : "gmpl"), "'fastest' is none of");
    EXPECT_CONTAINS(make(odd ? ~std::size_t{0} : 4, 4), "past the limit");
  });
}

TEST(Compositor, AWrongFrameOnOneRankIsAnErrorOnAllAndDoesNoHarm) {
  for_each_group({7, 3, 2}, [](mpi::communicator& comm) {
    const scene<rgba8> all(comm.size(), 8, 4, 5);
    const picture<rgba8>& mine = all.layers[comm.rank()];
    std::vector<rgba8> image(33);
    std::vector<rgba32f> reals(32);
    compositor c(comm, 8, 4);
    const auto spoil = [&](operation what, const std::function<void(compositing::frame&)>& edit) {
      compositing::frame request{.what = what,
                                 .format = compositing::pixel_format::rgba8,
                                 .pixels = std::as_bytes(std::span(mine.pixels)),
                                 .depths = mine.depths,
                                 .position = comm.rank(),
                                 .root = 1,
                                 .image = std::as_writable_bytes(std::span(image).first(32))};
      if (comm.rank() == 1) edit(request);
      return refusal_of([&] { c.run(request); });
    };
    using frame = compositing::frame;
    constexpr operation over = operation::over, nearest = operation::nearest;
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.position = 0; }), "0 and 1 both have position 0");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.position = -1; }), "the position is -1");
    EXPECT_CONTAINS(spoil(over, [&](frame& f) { f.position = comm.size(); }), "(on rank 1)");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.root = 0; }), "disagree on the root");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.root = 99; }), "the root is 99");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.what = nearest; }), "disagree on the operation");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.pixels = f.pixels.first(8); }), "2 pixels were");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.image = {}; }), "the image has 0 pixels");
    EXPECT_CONTAINS(spoil(over, [](frame& f) { f.drawn = {{7, 0, 2, 1}}; }), "leaves the picture");
    EXPECT_CONTAINS(spoil(nearest, [](frame& f) { f.depths = {}; }), "with 0 depths");
    EXPECT_CONTAINS(spoil(nearest, [](frame& f) { f.far_depth = 1; }), "disagree on the far depth");
    const auto shifted = [&](frame& f) { f.pixels = std::as_bytes(std::span(image).last(32)); };
    EXPECT_CONTAINS(spoil(over, shifted), "overlaps");
    const auto as_floats = [&](frame& f) {
      f.format = compositing::pixel_format::rgba32f;
      f.pixels = f.image = std::as_writable_bytes(std::span(reals));
    };
    EXPECT_CONTAINS(spoil(over, as_floats), "disagree on the pixel format");
    EXPECT_EQ(std::ranges::count(image, rgba8{}), 33);
    expect_serial(c, comm.rank(), over, all, mine, 1);
  });
}

TEST(BlendOver, RoundsEveryPairOfBytesToNearestAndSaturates) {
  for_each_group({1}, [](mpi::communicator&) {
    byte_pairs pairs;
    for_each_isa([&] {
      std::vector<rgba8> out = pairs.back;
      blend_over(pairs.front, out, out);
      EXPECT_TRUE(out == pairs.wanted);
    });
    const std::span all(pairs.back);
    EXPECT_CONTAINS(refusal_of([&] { blend_over(pairs.front, all, all.first(1)); }), "one size");
    EXPECT_CONTAINS(refusal_of([&] { blend_over(all.first(2), all.first(2), all.subspan(1, 2)); }),
                    "overlaps");
  });
}

TEST(SlowCompositor, TakesAPictureOfMoreThanFourGibibytes) {
  for_each_group({2}, [](mpi::communicator& comm) {
    constexpr std::size_t side = 16500;
    const std::vector<rgba32f> dot{comm.rank() == 0 ? rgba32f{0.5F, 0, 0, 0.5F}
                                                    : rgba32f{0, 1, 0, 1}};
    std::vector<rgba32f> image(comm.rank() == 0 ? side * side : 0);
    compositor(comm, side, side).blend(dot, comm.rank(), image, 0, {{{side - 1, side - 1, 1, 1}}});
    if (comm.rank() != 0) return;
    EXPECT_TRUE(image.back() == (rgba32f{0.5F, 0.5F, 0, 1}));
    EXPECT_EQ(std::ranges::count(image, rgba32f{}), side * side - 1);
  });
}

}  // namespace
}  // namespace upsweep::test
