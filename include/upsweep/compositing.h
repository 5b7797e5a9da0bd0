/* The compositor, for C. It behaves as upsweep::compositor in <upsweep/compositing.hpp> does.
 * Link upsweep::mpi, and with it the C++ runtime. */
#ifndef UPSWEEP_COMPOSITING_H
#define UPSWEEP_COMPOSITING_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct upsweep_compositor upsweep_compositor;

/* What the calls return. A wrong argument on one rank gives UPSWEEP_INVALID_ARGUMENT on all. */
enum { UPSWEEP_OK, UPSWEEP_INVALID_ARGUMENT, UPSWEEP_FAILED };

enum { UPSWEEP_BLEND, UPSWEEP_NEAREST, UPSWEEP_MAXIMUM };

/* Four bytes or four floats, in the order r, g, b, a, with the colour multiplied by alpha.
 * UPSWEEP_NEAREST also takes three floats, or no colour: then `pixels` and `image` are not used. */
enum { UPSWEEP_RGBA8, UPSWEEP_RGBA32F, UPSWEEP_RGB32F, UPSWEEP_NO_COLOR };

/* In place of a root: each rank keeps its share of the result. */
enum { UPSWEEP_NO_ROOT = -1 };

typedef struct upsweep_rectangle {
  size_t x, y, width, height;
} upsweep_rectangle;

/* The part of the picture that one display of a wall shows, and the rank that drives it. */
typedef struct upsweep_display_tile {
  upsweep_rectangle area;
  int rank;
} upsweep_display_tile;

/* Start from all zeros, and set what applies. */
typedef struct upsweep_frame {
  int operation, format;
  const void* pixels;             /* NULL if this rank drew nothing */
  const float* depths;            /* UPSWEEP_NEAREST: one for each pixel */
  size_t pixel_count;             /* that of the picture, or of `drawn` with its gaps, or 0 */
  const upsweep_rectangle* drawn; /* NULL for the whole picture */
  int position;                   /* UPSWEEP_BLEND: 0 is nearest */
  int root;                       /* a rank, or UPSWEEP_NO_ROOT */
  void* image;                    /* on a rank that gets a result */
  float* depth_image;             /* UPSWEEP_NEAREST: NULL if it is not wanted */
  size_t image_count;             /* the pixels in `image`, and in `depth_image` */
  const void* background;         /* one pixel, or NULL */
  const float* far_depth;         /* UPSWEEP_NEAREST: NULL for infinity */
  size_t row_stride; /* if not 0, the inputs start at `drawn`, with rows this far apart */
  const upsweep_display_tile* tiles; /* in place of `root`: each tile's rank gets it as `image` */
  size_t tile_count;
  int drops_clear;         /* whether a pixel of alpha 0 is empty whatever its colour */
  const int* tie_position; /* UPSWEEP_NEAREST: ties go to the lower; NULL for the rank */
} upsweep_frame;

typedef struct upsweep_frame_statistics {
  double total_seconds, setup_seconds, pixel_seconds, output_seconds, transfer_seconds;
  size_t bytes_sent, pixels_blended;
} upsweep_frame_statistics;

/* Every rank calls these three. `schedule` may be NULL. On failure `*made` is NULL. */
int upsweep_compositor_create(MPI_Comm comm, size_t width, size_t height, const char* schedule,
                              upsweep_compositor** made);
int upsweep_composite(upsweep_compositor* compositor, const upsweep_frame* frame);
void upsweep_compositor_destroy(upsweep_compositor* compositor);

/* Memory for `image` and `depth_image` that saves the gather on one node. Every rank calls this,
 * with 0 bytes if it is no root. It replaces what the last call gave, and ends with the compositor.
 */
int upsweep_compositor_image_memory(upsweep_compositor* compositor, size_t bytes, void** memory);

/* Why this thread's last failed call failed. The text lasts until the next failure. */
const char* upsweep_compositor_error(void);

/* Of this rank's last frame. */
upsweep_frame_statistics upsweep_compositor_statistics(const upsweep_compositor* compositor);

/* The pixels that `image` needs with UPSWEEP_NO_ROOT. */
size_t upsweep_compositor_share_capacity(const upsweep_compositor* compositor);

/* After such a frame `image` holds this many strips, one after another. Each is one row high; an
 * index past the last gives an empty rectangle. */
size_t upsweep_compositor_strip_count(const upsweep_compositor* compositor);
upsweep_rectangle upsweep_compositor_strip(const upsweep_compositor* compositor, size_t index);

#ifdef __cplusplus
}
#endif

#endif
