/* The C interface, from C99, on three ranks. */
#include <stdio.h>
#include <string.h>

#include <upsweep/compositing.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s; the last error: %s\n", line, text, upsweep_compositor_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void blends_a_rectangle_over_a_background(upsweep_compositor* compositor, int rank) {
  const upsweep_rectangle corner = {1, 2, 1, 1};
  const float white[4] = {1, 1, 1, 1}, wanted[4] = {0.25F, 0.375F, 0.625F, 1};
  float pixel[4] = {0, 0, 0, 0.5F}, image[6][4];
  pixel[rank] = 0.5F;
  const upsweep_frame frame = {.operation = UPSWEEP_BLEND,
                               .format = UPSWEEP_RGBA32F,
                               .pixels = pixel,
                               .pixel_count = 1,
                               .drawn = &corner,
                               .position = 2 - rank,
                               .root = 1,
                               .image = rank == 1 ? image : NULL,
                               .image_count = 6,
                               .background = white};
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_OK);
  for (int c = 0; rank == 1 && c < 4; ++c) CHECK(image[0][c] == 1 && image[5][c] == wanted[c]);
  CHECK(upsweep_compositor_statistics(compositor).bytes_sent > 0);
}

/* Members are only ever added at the end, where zero means what their absence did. */
static void takes_the_first_members_by_position(upsweep_compositor* compositor, int rank) {
  const float far_depth = 1;
  const unsigned char white[4] = {255, 255, 255, 255};
  unsigned char pixels[6][4], image[6][4];
  const float depths[6] = {0.5F, rank == 2 ? 0.25F : 0.5F, 1, 1, 1, 1};
  float depth_image[6];
  memset(pixels, rank + 1, sizeof pixels);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
  const upsweep_frame frame = {
      UPSWEEP_NEAREST, UPSWEEP_RGBA8, pixels, depths, 6,         NULL, 0, 1,
      image,           depth_image,   6,      white,  &far_depth};
#pragma GCC diagnostic pop
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_OK);
  CHECK(rank != 1 || (image[0][0] == 1 && image[1][0] == 3 && image[2][0] == 255 &&
                      depth_image[1] == 0.25F && depth_image[2] == 1));
}

static void leaves_a_z_buffer_distributed(upsweep_compositor* compositor, int rank) {
  const float far_depth = 1;
  unsigned char pixels[6][4], share[2][4];
  float depths[6], share_depths[2];
  memset(pixels, rank + 1, sizeof pixels);
  for (int i = 0; i < 6; ++i) depths[i] = i == rank * 2 ? 0.5F : far_depth;
  const upsweep_frame frame = {.operation = UPSWEEP_NEAREST,
                               .format = UPSWEEP_RGBA8,
                               .pixels = pixels,
                               .depths = depths,
                               .pixel_count = 6,
                               .root = UPSWEEP_NO_ROOT,
                               .image = share,
                               .depth_image = share_depths,
                               .image_count = upsweep_compositor_share_capacity(compositor),
                               .far_depth = &far_depth};
  CHECK(frame.image_count == 2);
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_OK);
  CHECK(upsweep_compositor_strip_count(compositor) == 1);
  const upsweep_rectangle row = upsweep_compositor_strip(compositor, 0);
  CHECK(row.x == 0 && row.width == 2 && upsweep_compositor_strip(compositor, 1).width == 0);
  CHECK(share[0][0] == row.y + 1 && share_depths[0] == 0.5F);
  CHECK(share[1][0] == 0 && share_depths[1] == far_depth);
}

static void ignores_the_depths_of_a_rank_without_pixels(upsweep_compositor* compositor, int rank) {
  unsigned char pixels[6][4], image[6][4];
  float depths[6];
  memset(pixels, rank + 1, sizeof pixels);
  for (int i = 0; i < 6; ++i) depths[i] = (float)rank;
  const upsweep_frame frame = {.operation = UPSWEEP_NEAREST,
                               .pixels = rank == 0 ? NULL : pixels,
                               .depths = depths,
                               .pixel_count = 6,
                               .image = image,
                               .image_count = 6};
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_OK);
  CHECK(rank != 0 || image[5][0] == 2);
}

static void gives_two_displays_their_depths(upsweep_compositor* compositor, int rank) {
  const upsweep_display_tile tiles[2] = {{{0, 0, 2, 1}, 2}, {{1, 1, 1, 2}, 0}};
  const upsweep_rectangle column = {1, 0, 1, 3};
  const float depths[7] = {(float)rank, 0, 0, (float)-rank, 0, 0, 5};
  void* memory = NULL;
  CHECK(upsweep_compositor_image_memory(compositor, rank == 1 ? 0 : 8, &memory) == UPSWEEP_OK);
  const upsweep_frame frame = {.operation = UPSWEEP_NEAREST,
                               .format = UPSWEEP_NO_COLOR,
                               .depths = depths,
                               .pixel_count = 7,
                               .drawn = &column,
                               .row_stride = 3,
                               .depth_image = memory,
                               .image_count = 2,
                               .tiles = tiles,
                               .tile_count = 2};
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_OK);
  const float* shown = memory;
  CHECK(rank != 2 || (shown[0] > 1e38F && shown[1] == 0));
  CHECK(rank != 0 || (shown[0] == -2 && shown[1] == 5));
}

static void reports_errors_on_every_rank(upsweep_compositor* compositor, int rank) {
  unsigned char image[6][4];
  upsweep_frame frame = {.image = image, .image_count = 6};
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_INVALID_ARGUMENT);
  CHECK(strstr(upsweep_compositor_error(), "permutation") != NULL);
  frame.operation = rank == 2 ? 256 : UPSWEEP_MAXIMUM;
  CHECK(upsweep_composite(compositor, &frame) == UPSWEEP_INVALID_ARGUMENT);
  CHECK(strstr(upsweep_compositor_error(), "unknown (on rank 2)") != NULL);
  frame.operation = UPSWEEP_MAXIMUM;
  CHECK(upsweep_composite(compositor, rank == 1 ? NULL : &frame) == UPSWEEP_INVALID_ARGUMENT);
  CHECK(strstr(upsweep_compositor_error(), rank == 1 ? "frame is NULL" : "on rank 1") != NULL);

  upsweep_compositor* other = compositor;
  CHECK(upsweep_compositor_create(MPI_COMM_WORLD, rank, 3, NULL, &other) ==
        UPSWEEP_INVALID_ARGUMENT);
  CHECK(other == NULL);
}

int main(int argc, char** argv) {
  int rank = 0;
  upsweep_compositor* compositor = NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CHECK(upsweep_compositor_create(MPI_COMM_WORLD, 2, 3, "direct-send", &compositor) == UPSWEEP_OK);
  reports_errors_on_every_rank(compositor, rank);
  blends_a_rectangle_over_a_background(compositor, rank);
  takes_the_first_members_by_position(compositor, rank);
  leaves_a_z_buffer_distributed(compositor, rank);
  ignores_the_depths_of_a_rank_without_pixels(compositor, rank);
  gives_two_displays_their_depths(compositor, rank);
  upsweep_compositor_destroy(compositor);
  MPI_Finalize();
  return 0;
}
