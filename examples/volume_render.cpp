// Volume-renders an electron cloud that is cut into one slab for each rank, and writes a PNG file.
//   mpirun -n 7 example_volume_render out.png [WIDTH]
#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <upsweep/compositing.hpp>

using upsweep::rgba32f;

struct vec3 {
  float x, y, z;
};

// The field fills the cube from -1 to 1. Slabs are cut across x, and the eye looks along them.
constexpr vec3 eye{0.3F, 1.1F, 3.2F};
constexpr float step = 1.0F / 96;

// The glow and the opacity of one step through hydrogen's 5d orbital, coloured by its sign. The
// outer lobes are brightened, so that they show.
rgba32f shade(vec3 p) {
  const float r = 28 * std::sqrt(p.x * p.x + p.y * p.y + p.z * p.z);
  const float axial = 28 * (0.94F * p.x + 0.34F * p.y);
  const float radial = (r * r - 14 * r + 42) * std::exp(-r / 2) * (1 + r / 4) / 60;
  const float wave = radial * (3 * axial * axial - r * r);
  const float density = std::max(std::abs(wave) - 0.3F, 0.0F);
  const float alpha = std::min(density * 9 * step, 0.9F);
  const float hot = std::min(density * density * 2.5F, 1.0F);
  const vec3 tint = wave > 0 ? vec3{1, 0.42F + 0.5F * hot, 0.1F + 0.6F * hot}
                             : vec3{0.1F + 0.6F * hot, 0.55F + 0.4F * hot, 1};
  return {alpha * tint.x, alpha * tint.y, alpha * tint.z, alpha};
}

// Every rank samples a ray at the same places and keeps those in its slab, so there are no seams.
rgba32f trace(float right, float up, int slab, int slabs) {
  const vec3 ray{-0.088F + 0.996F * right - 0.03F * up, -0.324F + 0.946F * up,
                 -0.942F - 0.093F * right - 0.322F * up};
  rgba32f sum{};
  for (int i = static_cast<int>(2.4F / step); i < static_cast<int>(4.4F / step); ++i) {
    const float t = static_cast<float>(i) * step;
    const vec3 p{eye.x + t * ray.x, eye.y + t * ray.y, eye.z + t * ray.z};
    if (static_cast<int>(std::floor((p.x + 1) / 2 * static_cast<float>(slabs))) != slab) continue;
    const rgba32f s = shade(p);
    const float clear = 1 - sum.a;
    sum = {sum.r + clear * s.r, sum.g + clear * s.g, sum.b + clear * s.b, sum.a + clear * s.a};
  }
  return sum;
}

// A ray meets slabs in the order of their distance from the slab that the eye is level with.
int depth_position(int slab, int slabs) {
  const int level = static_cast<int>((eye.x + 1) / 2 * static_cast<float>(slabs));
  std::vector<int> order(slabs);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [level](int s) { return std::abs(s - level); });
  return static_cast<int>(std::ranges::find(order, slab) - order.begin());
}

bool write_opaque_png(const char* path, const std::vector<rgba32f>& image, int width, int height) {
  std::vector<png_byte> bytes;
  for (const rgba32f& p : image) {
    for (const float channel : {p.r, p.g, p.b}) bytes.push_back(std::lround(channel * 255));
  }
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = width;
  png.height = height;
  png.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&png, path, 0, bytes.data(), 0, nullptr) != 0) return true;
  std::fprintf(stderr, "%s: %s\n", path, png.message);
  return false;
}

int main(int argc, char** argv) {
  const int width = argc > 2 ? std::atoi(argv[2]) : 800, height = width / 8 * 5;
  if (argc < 2 || width < 8 || width > 16384) {
    std::fprintf(stderr, "usage: %s OUT.png [WIDTH, from 8 to 16384]\n", argv[0]);
    return 2;
  }
  MPI_Init(&argc, &argv);
  const upsweep::mpi::communicator comm(MPI_COMM_WORLD);

  std::vector<rgba32f> pixels;
  const float scale = 0.76F / static_cast<float>(width);
  for (int y = height / 2; y > height / 2 - height; --y) {
    for (int x = -width / 2; x < width - width / 2; ++x) {
      pixels.push_back(trace(static_cast<float>(x) * scale, static_cast<float>(y) * scale,
                             comm.rank(), comm.size()));
    }
  }

  upsweep::compositor compositor(comm, width, height);
  std::vector<rgba32f> image(comm.rank() == 0 ? pixels.size() : 0);
  compositor.blend(pixels, depth_position(comm.rank(), comm.size()), image, 0,
                   {.background = {0.03F, 0.04F, 0.08F, 1}});

  bool written = true;
  if (comm.rank() == 0) {
    written = write_opaque_png(argv[1], image, width, height);
    std::printf("%d ranks, schedule %s: rank 0 sent %zu of its %zu bytes\n", comm.size(),
                compositor.schedule().c_str(), compositor.statistics().bytes_sent,
                pixels.size() * sizeof(rgba32f));
  }
  MPI_Finalize();
  return written ? 0 : 1;
}
