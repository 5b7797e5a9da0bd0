#include "compositing/shared_image.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <new>
#include <random>
#include <string>
#include <utility>

#include <upsweep/detail/simd/memory.hpp>

#include "compositing/arguments.hpp"

namespace upsweep::compositing {

struct alignas(128) shared_image::notice {
  std::size_t image_at = 0, image_bytes = 0, depths_at = 0, depth_count = 0;
  std::array<std::byte, sizeof(rgba32f)> background{};
};

namespace {

std::string file_name_for(std::uint64_t id) { return "upsweep-image-" + std::to_string(id); }

/// Files in memory get none by default, whatever the hint. Linux 6.1 can be told to; before, and if
/// it has none to give, nothing changes. They take a tenth off a nearly empty frame.
void move_to_huge_pages(std::span<std::byte> memory) {
  constexpr int madv_collapse = 25;  // older headers lack the name
  const std::size_t whole = memory.size() / simd::huge_page * simd::huge_page;
  for (std::size_t at = 0; at < whole; at += simd::huge_page) {
    // It passes over a part of the file that has no page at all.
    [[maybe_unused]] const std::byte seen = static_cast<const volatile std::byte&>(memory[at]);
    if (madvise(&memory[at], simd::huge_page, madv_collapse) != 0) return;
  }
}

}  // namespace

shared_image::address shared_image::create(std::size_t bytes) {
  std::random_device noise;
  const std::uint64_t id = std::uint64_t{noise()} << 32 | noise();
  rlimit longest{};  // passing it would end the process
  getrlimit(RLIMIT_FSIZE, &longest);
  if (longest.rlim_cur > sizeof(notice) && bytes < longest.rlim_cur - sizeof(notice)) {
    file_ = memfd_create(file_name_for(id).c_str(), MFD_CLOEXEC);
  }
  if (file_ >= 0 && ftruncate(file_, static_cast<off_t>(sizeof(notice) + bytes)) == 0) map(bytes);
  return {id, bytes, getpid(), file_};
}

void shared_image::open(const address& other) {
  // On another node, or in another container, those numbers may be any file's.
  const std::string path =
      "/proc/" + std::to_string(other.process) + "/fd/" + std::to_string(other.file);
  std::array<char, 128> name{};
  if (readlink(path.c_str(), name.data(), name.size() - 1) < 0 ||
      std::strstr(name.data(), file_name_for(other.id).c_str()) == nullptr) {
    return;
  }
  file_ = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file_ < 0) return;
  map(other.bytes);
  ::close(std::exchange(file_, -1));
}

void shared_image::map(std::size_t bytes) {
  const std::size_t length = sizeof(notice) + bytes;
  // A huge page needs its address to line up with its place in the file.
  const std::size_t room = length + simd::huge_page;
  void* reserved = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) return;
  reserved_ = {static_cast<std::byte*>(reserved), room};
  std::byte* start = &reserved_[-reinterpret_cast<std::uintptr_t>(reserved) % simd::huge_page];
  if (mmap(start, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, 0) == start) {
    mapped_ = {start, length};
    move_to_huge_pages(mapped_);
  }
}

void shared_image::close() {
  if (!reserved_.empty()) munmap(reserved_.data(), reserved_.size());
  if (file_ >= 0) ::close(file_);
  reserved_ = mapped_ = {};
  file_ = -1;
}

std::span<std::byte> shared_image::bytes() const {
  return mapped_.empty() ? mapped_ : mapped_.subspan(sizeof(notice));
}

bool shared_image::post(const frame& request) const {
  if (mapped_.empty()) return false;
  const auto offset_of = [this](const void* output) -> std::size_t {
    return reinterpret_cast<std::uintptr_t>(output) -
           reinterpret_cast<std::uintptr_t>(bytes().data());
  };
  const auto holds = [&](std::span<const std::byte> output) {
    const std::size_t at = offset_of(output.data()), room = bytes().size();
    return output.empty() || (at <= room && output.size() <= room - at);
  };
  if (!holds(request.image) || !holds(std::as_bytes(request.depth_image))) return false;
  notice posted{request.image.empty() ? 0 : offset_of(request.image.data()), request.image.size(),
                request.depth_image.empty() ? 0 : offset_of(request.depth_image.data()),
                request.depth_image.size()};
  if (request.background != nullptr) {
    std::memcpy(posted.background.data(), request.background, color_bytes_of(request.format));
  }
  new (mapped_.data()) notice(posted);
  return true;
}

frame shared_image::as_posted(frame request) const {
  const auto& posted = *reinterpret_cast<const notice*>(mapped_.data());
  request.image = bytes().subspan(posted.image_at, posted.image_bytes);
  request.depth_image = {reinterpret_cast<float*>(bytes().data() + posted.depths_at),
                         posted.depth_count};
  request.background = posted.background.data();
  return request;
}

}  // namespace upsweep::compositing
