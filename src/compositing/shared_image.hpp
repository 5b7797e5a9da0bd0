// Memory for a root's result that the other ranks of its node can write, which saves the gather.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <upsweep/compositing/compositor.hpp>

namespace upsweep::compositing {

/// A file in memory, mapped. Unlike an MPI window it is freed without the other ranks, and unlike a
/// file in /dev/shm it takes none of MPI's room and cannot be left behind.
class shared_image {
 public:
  /// How another process finds it.
  struct address {
    std::uint64_t id = 0, bytes = 0;
    std::int32_t process = 0, file = -1;
  };

  shared_image() = default;
  shared_image(const shared_image&) = delete;
  shared_image& operator=(const shared_image&) = delete;
  ~shared_image() { close(); }

  /// Either of these leaves bytes() empty if the system refuses.
  address create(std::size_t bytes);
  void open(const address& other);
  void close();

  [[nodiscard]] std::span<std::byte> bytes() const;

  /// If the outputs of the owner's `request` lie here, posts them for the others and returns true.
  [[nodiscard]] bool post(const frame& request) const;

  /// `request`, with the outputs and the background that the owner posted.
  [[nodiscard]] frame as_posted(frame request) const;

 private:
  struct notice;

  void map(std::size_t bytes);

  int file_ = -1;
  std::span<std::byte> reserved_;  // addresses, around the mapping
  std::span<std::byte> mapped_;    // a notice, and then bytes()
};

}  // namespace upsweep::compositing
