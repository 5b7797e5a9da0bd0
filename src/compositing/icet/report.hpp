// What UPSWEEP_REPORT=1 prints.
#pragma once

namespace upsweep::icet {

struct usage {
  int ranks = 0;
  long frames = 0;
  double compositing_seconds = 0;  ///< after the last rank has drawn
  double frame_seconds = 0;
  double bytes_sent = 0;  ///< by all ranks
};

bool wants_report();

/// For rank 0 of a context. It prints the sums in MPI_Finalize, without communicating, since other
/// ranks of the job may never have met IceT.
void add_to_report(const usage& more);

}  // namespace upsweep::icet
