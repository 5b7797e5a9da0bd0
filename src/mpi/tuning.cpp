#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>

#include <upsweep/mpi/tuning.hpp>

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/failures.hpp"
#include "mpi/route.hpp"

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

collectives::selection tuned_table(MPI_Comm comm) {
  std::string text;
  const char* path = std::getenv("UPSWEEP_TUNING");
  held_failure failure;
  if (rank_in(comm) == 0 && path != nullptr && *path != '\0') {
    failure.guard([&] {
      try {
        text = read_tuning_file(path);
        (void)parse_tuning(text);
      } catch (const std::invalid_argument& error) {
        const std::string why = error.what();
        throw std::invalid_argument(std::string("upsweep: UPSWEEP_TUNING=") + path +
                                    why.substr(why.find(':')));
      }
    });
  }
  if (on_any_rank(comm, static_cast<bool>(failure)))
    throw std::invalid_argument(failure.report_of(0, comm).text);
  broadcast_text(comm, text, 0);
  return text.empty() ? collectives::selection() : parse_tuning(text);
}

}  // namespace upsweep::mpi
