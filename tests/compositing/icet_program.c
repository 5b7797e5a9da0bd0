/* A C program that links libupsweep_icet in place of IceT. With no argument it composites three
 * frames. An argument names something to do that must stop it. */
#include <IceTGL.h>
#include <IceTMPI.h>
#include <stdio.h>
#include <string.h>

IceTImage icetGLDrawFrame(void);

static int composite(void) {
  IceTCommunicator comm = icetCreateMPICommunicator(MPI_COMM_WORLD);
  const int rank = comm->Comm_rank(comm);
  const IceTFloat background[4] = {0, 0, 1, 1}, depths[2] = {rank == 1 ? 0.25F : 0.5F, 1};
  const IceTUByte colors[8] = {(IceTUByte)rank, 7, 0, 255},
                  wanted[8] = {1, 7, 0, 255, 0, 0, 255, 255};
  IceTImage image = icetImageNull();
  IceTContext context = icetCreateContext(comm);
  int is_right = !icetGLIsInitialized();
  icetDestroyMPICommunicator(comm);
  icetGLInitialize();
  icetAddTile(0, 0, 2, 1, 0);
  icetStrategy(ICET_STRATEGY_REDUCE);
  for (int frame = 0; frame < 3; ++frame) {
    image = icetCompositeImage(colors, depths, NULL, NULL, NULL, background);
  }
  is_right &= icetGLIsInitialized() && icetGetError() == ICET_NO_ERROR &&
              (rank != 0 || memcmp(icetImageGetColorcub(image), wanted, sizeof wanted) == 0);
  icetDestroyContext(context);
  return is_right;
}

int main(int argc, char** argv) {
  const char* misuse = argc > 1 ? argv[1] : "";
  struct IceTCommunicatorStruct foreign;
  const IceTImage foreign_image = {&foreign};
  memset(&foreign, 0, sizeof foreign);
  if (strcmp(misuse, "icetGLDrawFrame") == 0) icetGLDrawFrame();
  if (strcmp(misuse, "icetCreateContext") == 0) icetCreateContext(&foreign);
  if (strcmp(misuse, "icetSetContext") == 0) icetSetContext((IceTContext)&foreign);
  if (strcmp(misuse, "icetImageGetWidth") == 0) icetImageGetWidth(foreign_image);
  if (strcmp(misuse, "icetResetTiles") == 0) icetResetTiles();
  if (argc > 1) return puts("FAILED to stop");

  MPI_Init(&argc, &argv);
  const int is_right = composite();
  if (!is_right) puts("FAILED");
  MPI_Finalize();
  return !is_right;
}
