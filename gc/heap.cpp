#include "gc/heap.h"

#include "gc/stack_guard.h"
#include "gc/workers.h"

namespace kiloton::gc {

Heap::Heap(const Options& options)
    : options(options),
      memory(options),
      is_young(memory.young),
      remembered(memory, kt_program.alignment),
      layouts(kt_program),
      stack(memory.stack, layouts.frames()),
      large(memory.mature.end),
      sizing(options, memory.capacity, memory.physical),
      statistics(options),
      stress(options),
      survivors{memory.survivors[0].begin, memory.survivors[0].begin},
      old{memory.mature.begin, memory.mature.begin},
      old_touched_end(old.end) {
  for_each_runtime_root([](Address slot) { store(slot, kNothing); });
  kt_state.young_start = pointer_to(memory.young.begin);
  kt_state.young_quarters = memory.young.size() / 4;
  const Address first = memory.first_eden.begin;
  open_eden({first, first + std::min(memory.first_eden.size() - kOverrun, sizing.eden())}, KT_HEAP_SLOP);
  watch_stack_guard(memory.guard);
}

Heap::~Heap() { unwatch_stack_guard(); }

unsigned Heap::allowed_threads() const { return options.threads != 0 ? options.threads : available_processors(); }

void Heap::open_eden(Range range, size_t needed) {
  eden = range;
  kt_state.frontier = pointer_to(eden.begin);
  offer_young_bytes(needed);
}

void Heap::offer_young_bytes(size_t needed) const {
  kt_state.limit_plus_slop = pointer_to(stress.is_on() ? frontier() + needed : eden.end);
  publish_limit();
}

const Buffer<Address>& Heap::static_slots() {
  if (!static_slots_are_listed_) {
    static_slots_are_listed_ = true;
    for (const int which : {KT_STATICS_ROOTS, KT_STATICS_COUNTED}) {
      layouts.for_each_object(static_range(which), [this](Address object, const Shape& shape) {
        layouts.for_each_slot(object, shape, [this](Address slot) { static_slots_.push(slot); });
      });
    }
  }
  return static_slots_;
}

}  // namespace kiloton::gc
