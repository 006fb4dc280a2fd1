// Threads, continuations, the way into signal handlers, and calls from C.
//
// All threads take turns on the one stack. To pause is to move the frames that have run into segments, and to resume is
// to bring the newest segment back; the stack barrier fetches the others as they are returned to. So neither a switch
// nor a copy costs more for a deep stack. The Basis does the rest in ML, and fixes how atomic_state must change.
#include "gc/fatal.h"
#include "gc/segments.h"
#include "runtime/control/entry_points.h"
#include "runtime/control/state.h"

namespace kiloton::runtime {
namespace {

using gc::Address;

void add_to_atomic_state(int change) { kt_state.atomic_state = kt_state.atomic_state + change; }

// The room must have been ensured.
Address new_thread(Address frames) {
  const Address thread = gc::take_young_bytes(gc::thread::kSize) + KT_NORMAL_PREFIX;
  gc::set_header(thread, gc::header_for(KT_TYPE_THREAD));
  gc::store(thread + gc::thread::kBytesNeeded, 0);
  gc::store(thread + gc::thread::kFrames, frames);
  return thread;
}

// So they are between two calls from C.
bool are_frames_saved(const gc::Heap& heap) { return heap.stack.frames().size() == 0; }

// Leaves the current thread's frames in its object, and returns them. May collect.
Address pause_current_thread(size_t bytes_needed) {
  gc::Heap& heap = the_heap();
  const Address frames = are_frames_saved(heap) ? kt_state.roots.older_frames : gc::save_frames(heap, 0);
  const Address thread = kt_state.roots.current_thread;
  gc::store(thread + gc::thread::kBytesNeeded, bytes_needed);
  heap.write(thread + gc::thread::kFrames, frames);
  return frames;
}

bool must_enter_signal_handler() {
  return kt_state.signal_is_pending != 0 && kt_state.atomic_state == 0 && kt_state.roots.signal_thread != gc::kNothing;
}

void begin_signal_handler(Address interrupted) {
  kt_state.signal_is_pending = 0;
  control.is_in_signal_handler = true;
  kt_state.roots.saved_thread = interrupted;
}

// Pauses the current thread and resumes `target`, or the signal handler in its place if one is due.
[[gnu::noinline]] void switch_any_threads(Address target, size_t bytes_needed) {
  if (control.hooks.leaving_thread != nullptr) control.hooks.leaving_thread();
  {
    const Rooted rooted(target);
    pause_current_thread(bytes_needed);
    target = rooted.get();
  }
  if (must_enter_signal_handler()) [[unlikely]] {
    kt_state.atomic_state = 1;
    begin_signal_handler(std::exchange(target, kt_state.roots.signal_thread));
  }
  resume(target);
  if (control.hooks.entered_thread != nullptr) control.hooks.entered_thread();
}

// Makes `thread` the current one, and gives its frames.
Address take_frames(Address thread) {
  const Address frames = gc::load(thread + gc::thread::kFrames);
  gc::store(thread + gc::thread::kFrames, gc::kNothing);
  kt_state.roots.current_thread = thread;
  return frames;
}

// A call from C leaves the caller's frames in the heap when it ends. If C calls again they need not move at all.
enum class Switch { Plain, FromCaller, ToCaller };

// Most switches need no collection, and meet no signal and no profiler.
template <Switch kKind>
[[gnu::always_inline]] inline void switch_threads(Address target) {
  gc::Heap& heap = the_heap();
  if (control.hooks.leaving_thread != nullptr || kt_state.signal_is_pending != 0 ||
      gc::load(target + gc::thread::kBytesNeeded) != 0 || !gc::can_save_frames_at_once(heap, 0)) [[unlikely]] {
    return switch_any_threads(target, 0);
  }
  const bool is_saved = kKind == Switch::FromCaller && are_frames_saved(heap);
  const Address frames = is_saved ? kt_state.roots.older_frames : gc::save_frames_at_once(heap);
  heap.write(kt_state.roots.current_thread + gc::thread::kFrames, frames);
  (kKind == Switch::ToCaller ? gc::await_segment : gc::load_segment)(heap, take_frames(target));
}

// Tells unwinders where the frames that called C have gone.
void show_paused_frames(Address segment) {
  if (kt_state.c_stack != nullptr) kt_state.c_stack->paused_frames = segment;
}

void raise_gc_signal() {
  if (kt_state.roots.signal_thread == gc::kNothing) return;
  control.gc_signal_is_pending = true;
  if (!control.is_in_signal_handler) signal_arrived();
}

}  // namespace

void resume(Address thread) {
  gc::Heap& heap = the_heap();
  gc::load_segment(heap, take_frames(thread));
  const size_t bytes_needed = gc::load(thread + gc::thread::kBytesNeeded);
  gc::store(thread + gc::thread::kBytesNeeded, 0);
  gc::ensure_young_bytes(heap, bytes_needed);
  gc::publish_limit();
}

ExposedFrames::ExposedFrames() { gc::load_segment(the_heap(), pause_current_thread(0)); }

ExposedFrames::~ExposedFrames() { gc::store(kt_state.roots.current_thread + gc::thread::kFrames, gc::kNothing); }

void prepare_main_thread() {
  gc::Heap& heap = the_heap();
  kt_state.roots.current_thread = new_thread(gc::kNothing);
  heap.stack.push_first_frame(gc::address_of(kt_program.start));
}

void walk_frames(FrameVisitor visit, void* context) {
  gc::walk_continuation(the_heap(), [&](const KtFrameLayout& layout) { return visit(layout, context); });
}

void signal_arrived() {
  kt_state.signal_is_pending = 1;
  if (kt_state.atomic_state == 0) kt_state.limit = nullptr;
}

void handle_gc_signal() { the_heap().announce_collection = raise_gc_signal; }
bool gc_signal_is_pending() { return control.gc_signal_is_pending; }
void reset_gc_signal() { control.gc_signal_is_pending = false; }

}  // namespace kiloton::runtime

namespace gc = kiloton::gc;
using namespace kiloton::runtime;

void kt_cross_stack_barrier() {
  gc::Heap& heap = the_heap();
  if (heap.stack.has_watermarks()) return heap.stack.remove_newest_watermark();
  if (kt_state.roots.older_frames == gc::kNothing) gc::panic("A thread returned or raised past its oldest frame.");
  gc::load_segment(heap, kt_state.roots.older_frames);
}

void kt_collect(KtState*, size_t bytes, int32_t force) {
  gc::Heap& heap = the_heap();
  const size_t needed = std::max<size_t>(bytes, KT_HEAP_SLOP);
  if (kt_state.frontier > kt_state.limit_plus_slop)
    gc::panic("The program allocated more than its heap check allowed.");
  if (heap.stress.should_move_frames()) gc::load_segment(heap, gc::save_frames(heap, 0));
  if (force != 0) {
    gc::collect(heap, gc::Effort::Exact, {.young = needed});
  } else {
    gc::ensure_young_bytes(heap, needed);
  }
  gc::publish_limit();
}

void GC_collect(KtState* state, size_t bytes, int32_t force) {
  kt_collect(state, bytes, force);
  if (must_enter_signal_handler())
    switch_any_threads(kt_state.roots.current_thread, std::max<size_t>(bytes, KT_HEAP_SLOP));
}

void GC_copyCurrentThread(KtState*) {
  gc::Heap& heap = the_heap();
  const size_t frame_bytes = heap.stack.frames().size();
  const gc::Address frames = gc::save_frames(heap, gc::thread::kSize);
  gc::load_segment(heap, frames);
  kt_state.roots.saved_thread = new_thread(frames);
  note_allocation(gc::thread::kSize + frame_bytes);
}

gc::Address GC_copyThread(KtState*, gc::Address thread) {
  const Rooted original(thread);
  gc::ensure_young_bytes(the_heap(), gc::thread::kSize);
  note_allocation(gc::thread::kSize);
  return new_thread(gc::load(original.get() + gc::thread::kFrames));
}

void GC_switchToThread(KtState*, gc::Address thread, size_t /*unused*/) {
  add_to_atomic_state(-1);
  switch_threads<Switch::Plain>(thread);
}

gc::Address GC_getCurrentThread(KtState*) { return kt_state.roots.current_thread; }
gc::Address GC_getSavedThread(KtState*) { return std::exchange(kt_state.roots.saved_thread, gc::kNothing); }
void GC_setSavedThread(KtState*, gc::Address thread) { kt_state.roots.saved_thread = thread; }
void GC_setSignalHandlerThread(KtState*, gc::Address thread) { kt_state.roots.signal_thread = thread; }
void GC_setCallFromCHandlerThread(KtState*, gc::Address thread) { kt_state.roots.call_from_c_thread = thread; }
void** GC_getCallFromCOpArgsResPtr(KtState*) { return kt_state.call_from_c_operands; }

// The switch that follows takes one from atomic_state, and the handler must start with 1.
void GC_startSignalHandler(KtState*) {
  kt_state.atomic_state = 2;
  begin_signal_handler(kt_state.roots.current_thread);
}

void GC_finishSignalHandler(KtState*) {
  control.is_in_signal_handler = false;
  the_heap().sizing.after_finalizers();
}

// The Basis's dispatcher starts two levels deep in a critical section, and its worker comes back one level deep.
void kt_call_from_c(void** operands) {
  if (!heap_is_open()) gc::die("C called a Standard ML function while its program or library was not open.");
  add_to_atomic_state(2);
  kt_state.call_from_c_operands = operands;
  kt_state.roots.saved_thread = kt_state.roots.current_thread;
  switch_threads<Switch::FromCaller>(kt_state.roots.call_from_c_thread);
  show_paused_frames(gc::load(kt_state.roots.saved_thread + gc::thread::kFrames));
  kt_program.run();
  switch_threads<Switch::ToCaller>(GC_getSavedThread(&kt_state));
  show_paused_frames(gc::kNothing);
  add_to_atomic_state(-1);
  gc::publish_limit();
}
