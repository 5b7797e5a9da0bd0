#include "mpi/tuning.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>

#include <upsweep/mpi/tuning.hpp>

namespace upsweep::mpi {
namespace {

// Some thousands of rules. A longer file is something else, named by mistake.
constexpr std::size_t longest_tuning_file = std::size_t{1} << 20;

std::string read_tuning_file(const char* path) {
  const auto unreadable = [] {
    return std::invalid_argument("upsweep: cannot read it: " +
                                 std::generic_category().message(errno));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "rb"), std::fclose);
  if (!file) throw unreadable();
  std::string text(longest_tuning_file + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) throw unreadable();
  if (text.size() > longest_tuning_file) {
    throw std::invalid_argument("upsweep: it is past a tuning file's limit of 1 MiB");
  }
  return text;
}

}  // namespace

void adopt_tuning(communicator& comm) {
  // Rank 0 sends the file if that is good, and otherwise what is wrong with it.
  std::string text;
  bool refused = false;
  const char* path = std::getenv("UPSWEEP_TUNING");
  if (comm.rank() == 0 && path != nullptr && *path != '\0') {
    try {
      text = read_tuning_file(path);
      (void)parse_tuning(text);
    } catch (const std::invalid_argument& error) {
      const std::string why = error.what();
      text = std::string("upsweep: UPSWEEP_TUNING=") + path + why.substr(why.find(':'));
      refused = true;
    }
  }
  std::array<std::size_t, 2> header{text.size(), refused};
  comm.broadcast(header);
  if (header[0] == 0) return;
  text.resize(header[0]);
  comm.broadcast(text);
  if (header[1] != 0) throw std::invalid_argument(text);
  comm.set_selection(parse_tuning(text));
}

}  // namespace upsweep::mpi
