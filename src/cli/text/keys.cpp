#include "cli/text/keys.hpp"

#include <limits>

#include "cli/io/characters.hpp"
#include "cli/io/message.hpp"

namespace upsweep::cli {
namespace {

// Keys that people type are few. Comparing more would only slow down those that programs make.
constexpr std::size_t most_compared = 10'000;

/// Without spaces, a final period, or the zeros that a number may or may not be written with.
std::string loose_form(std::string_view key) {
  std::string form = fold_form(key);
  std::erase(form, ' ');
  if (form.ends_with(".0")) form.pop_back();
  if (form.ends_with('.')) form.pop_back();
  return form.erase(0, form.find_first_not_of('0'));
}

}  // namespace

void text_keys::add(std::string_view key) {
  auto found = numbers_.find(key);
  if (found == numbers_.end()) {
    if (groups() == std::numeric_limits<std::uint32_t>::max()) {
      fail("--by", "there are more than 2^32 - 1 groups");
    }
    if (groups() < most_compared && doubt_.empty()) compare_spelling(key);
    found = numbers_.emplace(key, groups()).first;
    sizes_.push_back(0);
  }
  ids_.push(found->second);
  ++sizes_[found->second];
}

void text_keys::compare_spelling(std::string_view key) {
  const auto [earlier, is_new] = spellings_.emplace(loose_form(key), key);
  if (is_new) return;
  doubt_ = "warning: the keys " + excerpt(earlier->second) + " and " + excerpt(key) +
           " look alike, but are different groups; spell them the same to make one";
}

}  // namespace upsweep::cli
