#include <upsweep/detail/scan/checks.hpp>

#include <stdexcept>
#include <string>

namespace upsweep::detail {

void refuse(const char* cause) { throw std::invalid_argument(std::string("upsweep: ") + cause); }

void refuse_size(const char* what, std::size_t size, std::size_t needed) {
  refuse(
      (what + (" has " + std::to_string(size)) + " elements, but needs " + std::to_string(needed))
          .c_str());
}

void refuse_overlap() {
  refuse("the output overlaps the input; it must be the input itself, or apart from it");
}

}  // namespace upsweep::detail
