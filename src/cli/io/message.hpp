// Messages for the user. The commands report failure by throwing std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace upsweep::cli {

/// How many bytes of a file's text a message repeats: most of a terminal's line.
inline constexpr std::size_t excerpt_bytes = 60;

/// The start of `text` in quotes, with invisible characters escaped, so that they show and a file
/// cannot drive the terminal.
std::string excerpt(std::string_view text);

/// "1 row", "2 rows".
std::string counted(std::uint64_t count, const std::string& noun);

/// Prints "upsweep: `message`" as a line on standard error.
void tell(std::string_view message);

/// Tells of `failure`, and of the rank that it came from unless that is 0.
void report(const std::exception& failure, int rank = 0);

/// Throws std::runtime_error with "`subject`: `cause`".
[[noreturn]] void fail(std::string_view subject, std::string_view cause);

/// Throws std::runtime_error with "cannot `action` `subject`: " and the meaning of errno.
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view subject);

}  // namespace upsweep::cli
