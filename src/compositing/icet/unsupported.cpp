// Every other function of IceT 2.2 that uses a context or an image. Were they left out, a preloaded
// process would find the real IceT's, and hand them ours. Its matrix, string and environment
// helpers use neither, and are left to it.
#include "compositing/icet/errors.hpp"

// They never return, so the arguments and results that callers expect do not matter.
#define STOP(name) \
  extern "C" void icet##name() { upsweep::icet::stop(__func__); }

// clang-format off

// The OpenGL layers.
STOP(GL3DrawCallbackTexture) STOP(GL3DrawFrame) STOP(GL3GetCompressedRenderedBufferImage)
STOP(GL3GetRenderedBufferImage) STOP(GL3Initialize) STOP(GL3IsInitialized) STOP(GLDrawCallback)
STOP(GLDrawCallbackFunction) STOP(GLDrawFrame) STOP(GLSetReadBuffer)

// The interface for those who extend IceT, and its internals.
STOP(AutomaticCompose) STOP(BswapCompose) STOP(BswapFoldingCompose) STOP(ClearImage)
STOP(ClearImageTrueBackground) STOP(ClearSparseImage) STOP(CommAllgather) STOP(CommAlltoall)
STOP(CommBarrier) STOP(CommDuplicate) STOP(CommGather) STOP(CommGatherv) STOP(CommIrecv)
STOP(CommIsend) STOP(CommRank) STOP(CommRecv) STOP(CommSend) STOP(CommSendrecv) STOP(CommSize)
STOP(CommSubset) STOP(CommWait) STOP(CommWaitall) STOP(CommWaitany) STOP(Composite)
STOP(CompressImage) STOP(CompressImageRegion) STOP(CompressSubImage) STOP(CompressedComposite)
STOP(CompressedCompressedComposite) STOP(CompressedSubComposite) STOP(DecompressImage)
STOP(DecompressImageCorrectBackground) STOP(DecompressSubImage)
STOP(DecompressSubImageCorrectBackground) STOP(DirectCompose) STOP(FindMyRankInGroup)
STOP(GetCommunicator) STOP(GetCompressedTileImage) STOP(GetInterlaceOffset) STOP(GetState)
STOP(GetStateBuffer) STOP(GetStateBufferImage) STOP(GetStateBufferSparseImage)
STOP(GetStatePointerImage) STOP(GetTileImage) STOP(GetTimeStamp) STOP(GetViewportProject)
STOP(ImageAdjustForInput) STOP(ImageAdjustForOutput) STOP(ImageAssignBuffer) STOP(ImageBufferSize)
STOP(ImageBufferSizeType) STOP(ImageClearAroundRegion) STOP(ImageCopyPixels) STOP(ImageCopyRegion)
STOP(ImageCorrectBackground) STOP(ImageEqual) STOP(ImageGetColorConstVoid) STOP(ImageGetColorVoid)
STOP(ImageGetDepthConstVoid) STOP(ImageGetDepthVoid) STOP(ImagePackageForSend)
STOP(ImagePointerAssignBuffer) STOP(ImagePointerBufferSize) STOP(ImageSetDimensions)
STOP(ImageUnpackageFromReceive) STOP(InvokeSingleImageStrategy) STOP(InvokeStrategy)
STOP(ProjectTile) STOP(RadixkCompose) STOP(RadixkPartitionLookupUnitTest)
STOP(RadixkTelescopeSendReceiveTest) STOP(RadixkrCompose) STOP(RadixkrPartitionLookupUnitTest)
STOP(RaiseDiagnostic) STOP(ReduceCompose) STOP(RenderTransferFullImages)
STOP(RenderTransferSparseImages) STOP(RetrieveStateImage) STOP(SendRecvLargeMessages)
STOP(SequentialCompose) STOP(SingleImageCollect) STOP(SingleImageCompose)
STOP(SingleImageStrategyNameFromEnum) STOP(SingleImageStrategyValid) STOP(SparseImageAssignBuffer)
STOP(SparseImageBufferSize) STOP(SparseImageBufferSizeType) STOP(SparseImageCopyPixels)
STOP(SparseImageEqual) STOP(SparseImageGetColorFormat) STOP(SparseImageGetCompressedBufferSize)
STOP(SparseImageGetDepthFormat) STOP(SparseImageGetHeight) STOP(SparseImageGetNumPixels)
STOP(SparseImageGetWidth) STOP(SparseImageInterlace) STOP(SparseImageIsNull) STOP(SparseImageNull)
STOP(SparseImagePackageForSend) STOP(SparseImageSetDimensions) STOP(SparseImageSplit)
STOP(SparseImageSplitPartitionNumPixels) STOP(SparseImageUnpackageFromReceive) STOP(SplitCompose)
STOP(StateAllocateBoolean) STOP(StateAllocateDouble) STOP(StateAllocateFloat)
STOP(StateAllocateInteger) STOP(StateAllocatePointer) STOP(StateCheckMemory) STOP(StateCopy)
STOP(StateCreate) STOP(StateDestroy) STOP(StateDump) STOP(StateGetNumEntries) STOP(StateGetTime)
STOP(StateGetType) STOP(StateResetTiming) STOP(StateSetBoolean) STOP(StateSetBooleanv)
STOP(StateSetDefaults) STOP(StateSetDouble) STOP(StateSetDoublev) STOP(StateSetFloat)
STOP(StateSetFloatv) STOP(StateSetInteger) STOP(StateSetIntegerv) STOP(StateSetPointer)
STOP(StateSetPointerv) STOP(StrategyNameFromEnum) STOP(StrategySupportsOrdering) STOP(StrategyValid)
STOP(TimingBlendBegin) STOP(TimingBlendEnd) STOP(TimingBufferReadBegin) STOP(TimingBufferReadEnd)
STOP(TimingBufferWriteBegin) STOP(TimingBufferWriteEnd) STOP(TimingCollectBegin)
STOP(TimingCollectEnd) STOP(TimingCompressBegin) STOP(TimingCompressEnd) STOP(TimingDrawFrameBegin)
STOP(TimingDrawFrameEnd) STOP(TimingInterlaceBegin) STOP(TimingInterlaceEnd) STOP(TimingRenderBegin)
STOP(TimingRenderEnd) STOP(TreeCompose) STOP(TypeWidth) STOP(UnsafeStateGetBoolean)
STOP(UnsafeStateGetBuffer) STOP(UnsafeStateGetDouble) STOP(UnsafeStateGetFloat)
STOP(UnsafeStateGetInteger) STOP(UnsafeStateGetPointer) STOP(VtreeCompose)

#undef STOP
