// The functions of this folder that compiled code calls. MLton fixes their names and arguments.
// Each takes the address of kt_state first, and none needs it. A heap pointer travels as a word.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/program.h"

// Collection and statistics.
KT_EXTERN void GC_collect(KtState*, size_t bytes, int32_t force);
KT_EXTERN void kt_collect(KtState*, size_t bytes, int32_t force);  // ours: the same, but it leaves a signal pending
KT_EXTERN void GC_pack(KtState*);
KT_EXTERN void GC_unpack(KtState*);
KT_EXTERN void GC_setHashConsDuringGC(KtState*, int32_t on);
KT_EXTERN void GC_setControlsMessages(KtState*, int32_t on);
KT_EXTERN void GC_setControlsSummary(KtState*, int32_t on);
KT_EXTERN void GC_setControlsRusageMeasureGC(KtState*, int32_t on);
KT_EXTERN uintmax_t GC_getCumulativeStatisticsBytesAllocated(KtState*);
KT_EXTERN uintmax_t GC_getCumulativeStatisticsNumCopyingGCs(KtState*);
KT_EXTERN uintmax_t GC_getCumulativeStatisticsNumMarkCompactGCs(KtState*);
KT_EXTERN uintmax_t GC_getCumulativeStatisticsNumMinorGCs(KtState*);
KT_EXTERN size_t GC_getCumulativeStatisticsMaxBytesLive(KtState*);
KT_EXTERN size_t GC_getLastMajorStatisticsBytesLive(KtState*);

// Objects.
KT_EXTERN uintptr_t GC_sequenceAllocate(KtState*, size_t unused, size_t length, uintptr_t header);
KT_EXTERN void GC_sequenceCopy(KtState*, uintptr_t to, size_t to_index, uintptr_t from, size_t from_index,
                               size_t count);
KT_EXTERN uintptr_t GC_weakNew(KtState*, uintptr_t header, uintptr_t target);
KT_EXTERN int32_t GC_weakCanGet(KtState*, uintptr_t weak);
KT_EXTERN uintptr_t GC_weakGet(KtState*, uintptr_t weak);
KT_EXTERN size_t GC_size(KtState*, uintptr_t value);
KT_EXTERN size_t GC_sizeAll(KtState*);
KT_EXTERN void GC_share(KtState*, uintptr_t value);

// Threads, signal handlers and calls from C.
KT_EXTERN void GC_copyCurrentThread(KtState*);
KT_EXTERN uintptr_t GC_copyThread(KtState*, uintptr_t thread);
KT_EXTERN void GC_switchToThread(KtState*, uintptr_t thread, size_t unused);
KT_EXTERN uintptr_t GC_getCurrentThread(KtState*);
KT_EXTERN uintptr_t GC_getSavedThread(KtState*);
KT_EXTERN void GC_setSavedThread(KtState*, uintptr_t thread);
KT_EXTERN void GC_setSignalHandlerThread(KtState*, uintptr_t thread);
KT_EXTERN void GC_startSignalHandler(KtState*);
KT_EXTERN void GC_finishSignalHandler(KtState*);
KT_EXTERN void GC_setCallFromCHandlerThread(KtState*, uintptr_t thread);
KT_EXTERN void** GC_getCallFromCOpArgsResPtr(KtState*);

// Worlds.
KT_EXTERN void GC_saveWorld(KtState*, const char* path);
KT_EXTERN int32_t GC_getSaveWorldStatus(KtState*);
KT_EXTERN int32_t GC_getAmOriginal(KtState*);
KT_EXTERN void GC_setAmOriginal(KtState*, int32_t is_original);
