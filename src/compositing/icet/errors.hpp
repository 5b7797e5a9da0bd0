// IceT's errors and warnings, which a program may ignore, and the failures that stop it.
#pragma once

#include <IceT.h>

namespace upsweep::icet {

/// Keeps `code` for icetGetError, and prints as icetDiagnostics says.
[[gnu::cold]] void raise(const char* call, IceTEnum code, const char* why,
                         IceTBitField level = ICET_DIAG_ERRORS);

/// Ends the whole job. It is for what IceT would have done and this library cannot, where going on
/// would draw a wrong picture.
[[noreturn]] void stop(const char* call, const char* why = "is not supported");

}  // namespace upsweep::icet
