// The heap's life, its controls and its statistics.
#include <memory>

#include "gc/collector.h"
#include "runtime/control/entry_points.h"
#include "runtime/control/state.h"

KtState kt_state;

namespace kiloton::runtime {

void initialize_heap(const gc::Options& options) {
  kt_state.atomic_state = 0;
  kt_state.signal_is_pending = 0;
  new (heap_storage) gc::Heap(options);
}

void report_heap_statistics() {
  gc::Heap& heap = the_heap();
  heap.statistics.bytes_allocated += heap.used_eden().size();
  heap.statistics.note_sizes(heap.mature_bytes() + heap.eden.size(), heap.stack.frames().size());
  heap.statistics.finish();
}

void release_heap() {
  std::destroy_at(&the_heap());
  control = {};
  kt_state.frontier = nullptr;
}

bool is_collecting() { return the_heap().is_collecting.load(std::memory_order_relaxed); }

void set_profiling_hooks(const ProfilingHooks& hooks) { control.hooks = hooks; }

CollectorTime collector_time() {
  const gc::Statistics& statistics = the_heap().statistics;
  return {.user_microseconds = statistics.minor.times.user + statistics.major.times.user,
          .system_microseconds = statistics.minor.times.system + statistics.major.times.system};
}

}  // namespace kiloton::runtime

using kiloton::runtime::the_heap;
namespace gc = kiloton::gc;

void GC_pack(KtState*) { gc::collect(the_heap(), gc::Effort::Pack); }

// The heap grows again by itself, as it is touched.
void GC_unpack(KtState*) { gc::collect(the_heap(), gc::Effort::Minor); }

void GC_setHashConsDuringGC(KtState*, int32_t on) { the_heap().share_at_next_major = on != 0; }
void GC_setControlsMessages(KtState*, int32_t on) { the_heap().statistics.messages = on != 0; }
void GC_setControlsSummary(KtState*, int32_t on) { the_heap().statistics.summary = on != 0; }
void GC_setControlsRusageMeasureGC(KtState*, int32_t on) { the_heap().statistics.rusage = on != 0; }

// As in MLton, what eden holds is counted at the next collection: the frontier is not published for this call.
uintmax_t GC_getCumulativeStatisticsBytesAllocated(KtState*) { return the_heap().statistics.bytes_allocated; }
uintmax_t GC_getCumulativeStatisticsNumCopyingGCs(KtState*) { return 0; }  // every major collection compacts
uintmax_t GC_getCumulativeStatisticsNumMarkCompactGCs(KtState*) { return the_heap().statistics.major.count; }
uintmax_t GC_getCumulativeStatisticsNumMinorGCs(KtState*) { return the_heap().statistics.minor.count; }
size_t GC_getCumulativeStatisticsMaxBytesLive(KtState*) { return the_heap().statistics.most_live; }
size_t GC_getLastMajorStatisticsBytesLive(KtState*) { return the_heap().statistics.last_live; }
