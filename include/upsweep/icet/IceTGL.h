/* What libupsweep_icet has of IceT's OpenGL layer: enough for a program that starts the layer, as
 * ParaView does, and then draws through icetDrawFrame. */
#ifndef UPSWEEP_ICET_GL_H
#define UPSWEEP_ICET_GL_H

#include "IceT.h"

#ifdef __cplusplus
extern "C" {
#endif

void icetGLInitialize(void);
IceTBoolean icetGLIsInitialized(void);

/* For icetEnable. They concern only icetGLDrawFrame, so they have no effect. */
#define ICET_GL_DISPLAY 0x170U
#define ICET_GL_DISPLAY_COLORED_BACKGROUND 0x171U
#define ICET_GL_DISPLAY_INFLATE 0x172U
#define ICET_GL_DISPLAY_INFLATE_WITH_HARDWARE 0x173U

#ifdef __cplusplus
}
#endif

#endif
