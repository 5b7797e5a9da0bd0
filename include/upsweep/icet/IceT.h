/* The interface of IceT 2.2, for libupsweep_icet. Names, values and layouts are IceT's, so a
 * program compiled against either library's headers runs on the other. docs/icet.md has the
 * differences.
 *
 * Calls act on the current context. A wrong argument changes nothing, and leaves a code for
 * icetGetError. A viewport is x, y, width and height; rows run upwards; matrices are column-major.
 */
#ifndef UPSWEEP_ICET_H
#define UPSWEEP_ICET_H

#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ICET_MAJOR_VERSION 2
#define ICET_MINOR_VERSION 2
#define ICET_PATCH_VERSION 0
#define ICET_VERSION "2.2.0"

/* ---- Types */

typedef int8_t IceTInt8, IceTByte;
typedef int16_t IceTInt16, IceTShort;
typedef int32_t IceTInt32, IceTInt, IceTSizeType;
typedef int64_t IceTInt64;
typedef uint8_t IceTUnsignedInt8, IceTUByte, IceTBoolean;
typedef uint16_t IceTUnsignedInt16, IceTUShort;
typedef uint32_t IceTUnsignedInt32, IceTUInt, IceTEnum, IceTBitField;
typedef uint64_t IceTUnsignedInt64;
typedef float IceTFloat32, IceTFloat;
typedef double IceTFloat64, IceTDouble;
typedef void IceTVoid;

#define ICET_FALSE 0
#define ICET_TRUE 1

#define ICET_NULL 0x0000U
#define ICET_BOOLEAN 0x8000U
#define ICET_BYTE 0x8001U
#define ICET_SHORT 0x8002U
#define ICET_INT 0x8003U
#define ICET_FLOAT 0x8004U
#define ICET_DOUBLE 0x8005U
#define ICET_POINTER 0x8008U
#define ICET_VOID 0x800FU
#define ICET_SIZE_TYPE ICET_INT

/* ---- Communicators and contexts */

typedef struct IceTCommunicatorStruct* IceTCommunicator;
typedef struct IceTCommRequestStruct* IceTCommRequest;
typedef struct IceTContextStruct* IceTContext;

#define ICET_COMM_NULL ((IceTCommunicator)NULL)
#define ICET_COMM_REQUEST_NULL ((IceTCommRequest)NULL)

/* Only icetCreateMPICommunicator makes one. The members that move data stop the program. */
struct IceTCommunicatorStruct {
  IceTCommunicator (*Duplicate)(IceTCommunicator);
  void (*Destroy)(IceTCommunicator);
  IceTCommunicator (*Subset)(IceTCommunicator, int count, const IceTInt32* ranks);
  void (*Barrier)(IceTCommunicator);
  void (*Send)(IceTCommunicator, const void*, int, IceTEnum, int, int);
  void (*Recv)(IceTCommunicator, void*, int, IceTEnum, int, int);
  void (*Sendrecv)(IceTCommunicator, const void*, int, IceTEnum, int, int, void*, int, IceTEnum,
                   int, int);
  void (*Gather)(IceTCommunicator, const void*, int, IceTEnum, void*, int);
  void (*Gatherv)(IceTCommunicator, const void*, int, IceTEnum, void*, const int*, const int*, int);
  void (*Allgather)(IceTCommunicator, const void*, int, IceTEnum, void*);
  void (*Alltoall)(IceTCommunicator, const void*, int, IceTEnum, void*);
  IceTCommRequest (*Isend)(IceTCommunicator, const void*, int, IceTEnum, int, int);
  IceTCommRequest (*Irecv)(IceTCommunicator, void*, int, IceTEnum, int, int);
  void (*Wait)(IceTCommunicator, IceTCommRequest*);
  int (*Waitany)(IceTCommunicator, int, IceTCommRequest*);
  int (*Comm_size)(IceTCommunicator);
  int (*Comm_rank)(IceTCommunicator);
  void* data;
};

/* Collective. The new context becomes current, and outlives `comm`. */
IceTContext icetCreateContext(IceTCommunicator comm);
void icetDestroyContext(IceTContext context);
IceTContext icetGetContext(void);
void icetSetContext(IceTContext context);
/* Leaves the order and the replication group of `to` as they are. */
void icetCopyState(IceTContext to, IceTContext from);

/* ---- The display. Every rank gives the same tiles, and a rank shows at most one. */

void icetResetTiles(void);
/* Returns the tile's index, or -1. It sets the render size to the largest tile's. */
int icetAddTile(IceTInt x, IceTInt y, IceTSizeType width, IceTSizeType height, int display_rank);
/* The size of the image that the draw callback is given. */
void icetPhysicalRenderSize(IceTInt width, IceTInt height);

/* ---- This rank's geometry. Pixels outside the rectangle around its projection are not read. */

/* A vertex is the first `size` of x, y, z and w. `stride` is in bytes, and 0 means no gaps. */
void icetBoundingVertices(IceTInt size, IceTEnum type, IceTSizeType stride, IceTSizeType count,
                          const IceTVoid* vertices);
void icetBoundingBoxd(IceTDouble x_min, IceTDouble x_max, IceTDouble y_min, IceTDouble y_max,
                      IceTDouble z_min, IceTDouble z_max);
void icetBoundingBoxf(IceTFloat x_min, IceTFloat x_max, IceTFloat y_min, IceTFloat y_max,
                      IceTFloat z_min, IceTFloat z_max);

/* The ranks that hold the same geometry as this one, which is among them. Just one draws each
 * pixel. */
void icetDataReplicationGroup(IceTInt size, const IceTInt* ranks);
/* Collective: the group is the ranks that pass the same `color`. */
void icetDataReplicationGroupColor(IceTInt color);

/* ---- How to composite */

#define ICET_IMAGE_COLOR_NONE 0xC000U
#define ICET_IMAGE_COLOR_RGBA_UBYTE 0xC001U
#define ICET_IMAGE_COLOR_RGBA_FLOAT 0xC002U
#define ICET_IMAGE_COLOR_RGB_FLOAT 0xC003U
void icetSetColorFormat(IceTEnum format);

#define ICET_IMAGE_DEPTH_NONE 0xD000U
#define ICET_IMAGE_DEPTH_FLOAT 0xD001U
void icetSetDepthFormat(IceTEnum format);

#define ICET_COMPOSITE_MODE_Z_BUFFER 0x0301U
#define ICET_COMPOSITE_MODE_BLEND 0x0302U
void icetCompositeMode(IceTEnum mode);

/* All the ranks, nearest first. It counts while ICET_ORDERED_COMPOSITE is on. */
void icetCompositeOrder(const IceTInt* ranks);

/* A frame needs a strategy to have been set. All of them run the same schedule here. */
#define ICET_STRATEGY_DIRECT 0x6001U
#define ICET_STRATEGY_SEQUENTIAL 0x6002U
#define ICET_STRATEGY_SPLIT 0x6003U
#define ICET_STRATEGY_REDUCE 0x6004U
#define ICET_STRATEGY_VTREE 0x6005U
void icetStrategy(IceTEnum strategy);
const char* icetGetStrategyName(void);

#define ICET_SINGLE_IMAGE_STRATEGY_AUTOMATIC 0x7001U
#define ICET_SINGLE_IMAGE_STRATEGY_BSWAP 0x7002U
#define ICET_SINGLE_IMAGE_STRATEGY_TREE 0x7003U
#define ICET_SINGLE_IMAGE_STRATEGY_RADIXK 0x7004U
#define ICET_SINGLE_IMAGE_STRATEGY_RADIXKR 0x7005U
#define ICET_SINGLE_IMAGE_STRATEGY_BSWAP_FOLDING 0x7006U
void icetSingleImageStrategy(IceTEnum strategy);
const char* icetGetSingleImageStrategyName(void);

#define ICET_FLOATING_VIEWPORT 0x141U /* on: draw once for several tiles, where that fits */
#define ICET_ORDERED_COMPOSITE 0x142U /* off: the order is that of the ranks */
#define ICET_CORRECT_COLORED_BACKGROUND 0x143U /* off: a blend may lack its background */
#define ICET_COMPOSITE_ONE_BUFFER 0x144U       /* on: a result with colours has no depths */
#define ICET_INTERLACE_IMAGES 0x145U           /* on, and has no effect */
#define ICET_COLLECT_IMAGES 0x146U             /* on, and has no effect */
#define ICET_RENDER_EMPTY_IMAGES 0x147U        /* off: no callback for a tile out of bounds */
void icetEnable(IceTEnum feature);
void icetDisable(IceTEnum feature);
IceTBoolean icetIsEnabled(IceTEnum feature);

/* ---- Images. The context owns them, and reuses them in its next frame. */

typedef struct {
  IceTVoid* opaque_internals;
} IceTImage;

IceTImage icetImageNull(void);
IceTBoolean icetImageIsNull(IceTImage image);
IceTEnum icetImageGetColorFormat(IceTImage image);
IceTEnum icetImageGetDepthFormat(IceTImage image);
IceTSizeType icetImageGetWidth(IceTImage image);
IceTSizeType icetImageGetHeight(IceTImage image);
IceTSizeType icetImageGetNumPixels(IceTImage image);

/* The image's own memory, or NULL if it has another format. */
IceTUByte* icetImageGetColorub(IceTImage image);
IceTUInt* icetImageGetColorui(IceTImage image);
IceTFloat* icetImageGetColorf(IceTImage image);
IceTFloat* icetImageGetDepthf(IceTImage image);
const IceTUByte* icetImageGetColorcub(IceTImage image);
const IceTUInt* icetImageGetColorcui(IceTImage image);
const IceTFloat* icetImageGetColorcf(IceTImage image);
const IceTFloat* icetImageGetDepthcf(IceTImage image);

/* These convert to `format`. */
void icetImageCopyColorub(IceTImage image, IceTUByte* colors, IceTEnum format);
void icetImageCopyColorf(IceTImage image, IceTFloat* colors, IceTEnum format);
void icetImageCopyDepthf(IceTImage image, IceTFloat* depths, IceTEnum format);

/* ---- Frames. They are collective. A rank gets the tile that it shows, or else the null image. */

/* Draws with these matrices, on this background, and fills at least `viewport` of `result`. */
typedef void (*IceTDrawCallbackType)(const IceTDouble* projection, const IceTDouble* modelview,
                                     const IceTFloat* background, const IceTInt* viewport,
                                     IceTImage result);
void icetDrawCallback(IceTDrawCallbackType callback);
IceTImage icetDrawFrame(const IceTDouble* projection, const IceTDouble* modelview,
                        const IceTFloat* background);

/* The buffers cover ICET_GLOBAL_VIEWPORT, and may be those of the last result. `valid_viewport` and
 * the matrices may be NULL. Unless both matrices are given, the bounds are cleared. */
IceTImage icetCompositeImage(const IceTVoid* colors, const IceTVoid* depths,
                             const IceTInt* valid_viewport, const IceTDouble* projection,
                             const IceTDouble* modelview, const IceTFloat* background);

/* ---- Queries. Each writes all the values of `name`, converted. */

void icetGetDoublev(IceTEnum name, IceTDouble* values);
void icetGetFloatv(IceTEnum name, IceTFloat* values);
void icetGetIntegerv(IceTEnum name, IceTInt* values);
void icetGetBooleanv(IceTEnum name, IceTBoolean* values);
void icetGetEnumv(IceTEnum name, IceTEnum* values);
void icetGetBitFieldv(IceTEnum name, IceTBitField* values);
void icetGetPointerv(IceTEnum name, IceTVoid** values);

/* Of the context */
#define ICET_DIAGNOSTIC_LEVEL 0x01U
#define ICET_RANK 0x02U
#define ICET_NUM_PROCESSES 0x03U
#define ICET_COLOR_FORMAT 0x09U
#define ICET_DEPTH_FORMAT 0x0AU
#define ICET_STRATEGY 0x24U
#define ICET_SINGLE_IMAGE_STRATEGY 0x25U
#define ICET_COMPOSITE_MODE 0x28U
#define ICET_COMPOSITE_ORDER 0x29U /* the rank at each place */
#define ICET_PROCESS_ORDERS 0x2AU  /* the place of each rank */
#define ICET_STRATEGY_SUPPORTS_ORDERING 0x2BU
#define ICET_FRAME_COUNT 0x2EU
#define ICET_MAGIC_K 0x40U
#define ICET_MAX_IMAGE_SPLIT 0x41U
#define ICET_DRAW_FUNCTION 0x60U

/* Of the display */
#define ICET_PHYSICAL_RENDER_WIDTH 0x07U
#define ICET_PHYSICAL_RENDER_HEIGHT 0x08U
#define ICET_NUM_TILES 0x10U
#define ICET_TILE_VIEWPORTS 0x11U
#define ICET_GLOBAL_VIEWPORT 0x12U /* the least that holds every tile */
#define ICET_TILE_MAX_WIDTH 0x13U
#define ICET_TILE_MAX_HEIGHT 0x14U
#define ICET_DISPLAY_NODES 0x1AU
#define ICET_TILE_DISPLAYED 0x1BU /* by this rank, or -1 */

/* Of the geometry */
#define ICET_GEOMETRY_BOUNDS 0x22U /* x, y and z of each vertex */
#define ICET_NUM_BOUNDING_VERTS 0x23U
#define ICET_DATA_REPLICATION_GROUP 0x2CU
#define ICET_DATA_REPLICATION_GROUP_SIZE 0x2DU

/* Of the latest frame */
#define ICET_BACKGROUND_COLOR 0x05U /* the callback's, which is clear in a blend */
#define ICET_BACKGROUND_COLOR_WORD 0x06U
#define ICET_IS_DRAWING_FRAME 0x80U
#define ICET_PROJECTION_MATRIX 0x81U
#define ICET_MODELVIEW_MATRIX 0x82U
#define ICET_CONTAINED_VIEWPORT 0x83U /* around what this rank draws */
#define ICET_NUM_CONTAINED_TILES 0x86U
#define ICET_CONTAINED_TILES_LIST 0x87U
#define ICET_TRUE_BACKGROUND_COLOR 0x8DU
#define ICET_TRUE_BACKGROUND_COLOR_WORD 0x8EU
#define ICET_VALID_PIXELS_TILE 0x98U
#define ICET_VALID_PIXELS_OFFSET 0x99U
#define ICET_VALID_PIXELS_NUM 0x9AU

/* Of its cost on this rank, in seconds and bytes */
#define ICET_RENDER_TIME 0xC1U
#define ICET_BUFFER_READ_TIME 0xC2U
#define ICET_BUFFER_WRITE_TIME 0xC3U
#define ICET_COMPRESS_TIME 0xC4U
#define ICET_INTERLACE_TIME 0xC5U
#define ICET_COMPARE_TIME 0xC6U
#define ICET_BLEND_TIME ICET_COMPARE_TIME
#define ICET_COMPOSITE_TIME 0xC7U
#define ICET_COLLECT_TIME 0xC8U
#define ICET_TOTAL_DRAW_TIME 0xC9U
#define ICET_BYTES_SENT 0xCAU

IceTDouble icetWallTime(void);

/* ---- Errors */

#define ICET_NO_ERROR 0U
#define ICET_INVALID_VALUE 0xFFFFFFFAU
#define ICET_INVALID_OPERATION 0xFFFFFFFBU
#define ICET_OUT_OF_MEMORY 0xFFFFFFFCU
#define ICET_BAD_CAST 0xFFFFFFFDU
#define ICET_INVALID_ENUM 0xFFFFFFFEU
#define ICET_SANITY_CHECK_FAIL 0xFFFFFFFFU
/* The first error since the last call, or else the first warning. */
IceTEnum icetGetError(void);

/* What is printed, and whether by rank 0 or by all. At first, warnings and errors on all. */
#define ICET_DIAG_OFF 0x0000U
#define ICET_DIAG_ERRORS 0x0001U
#define ICET_DIAG_WARNINGS 0x0003U
#define ICET_DIAG_DEBUG 0x0007U
#define ICET_DIAG_ROOT_NODE 0x0000U
#define ICET_DIAG_ALL_NODES 0x0100U
#define ICET_DIAG_FULL 0xFFFFU
void icetDiagnostics(IceTBitField mask);

#ifdef __cplusplus
}
#endif

#endif
