// The write barrier, sequences, weaks, sizes and sharing.
#include "gc/collector.h"
#include "gc/share.h"
#include "runtime/control/entry_points.h"
#include "runtime/control/state.h"

namespace gc = kiloton::gc;
using gc::Address;
using kiloton::runtime::ExposedFrames;
using kiloton::runtime::note_allocation;
using kiloton::runtime::Rooted;
using kiloton::runtime::the_heap;

namespace {

[[gnu::noinline]] void copy_to_old_elements(gc::Range to, Address from, const gc::Shape& shape) {
  gc::Heap& heap = the_heap();
  gc::move_bytes(to.begin, from, to.size());
  gc::for_each_element_slot(to, shape, [&heap, is_young = heap.is_young](Address slot) {
    if (is_young(gc::load(slot))) heap.remembered.add(slot);
  });
}

}  // namespace

// A static object may lie below the young ones too, and is a root already.
void kt_remember(void* slot) {
  gc::RememberedSet& remembered = the_heap().remembered;
  if (remembered.covers(gc::address_of(slot))) remembered.add(gc::address_of(slot));
}

Address GC_sequenceAllocate(KtState*, size_t /*unused*/, size_t length, Address header) {
  gc::Heap& heap = the_heap();
  const Address sequence = gc::allocate_sequence(heap, header, length);
  note_allocation(heap.layouts.shapes()[header].total_bytes(sequence));
  return sequence;
}

void GC_sequenceCopy(KtState*, Address to, size_t to_index, Address from, size_t from_index, size_t count) {
  gc::Heap& heap = the_heap();
  const gc::Shape& shape = heap.layouts.shape_of(to);
  const gc::Range written = {to + to_index * shape.size, to + (to_index + count) * shape.size};
  from += from_index * shape.size;
  if (shape.pointer_count != 0 && heap.remembered.covers(to)) return copy_to_old_elements(written, from, shape);
  gc::move_bytes(written.begin, from, written.size());
}

Address GC_weakNew(KtState*, Address header, Address target) {
  const Rooted rooted(target);
  gc::ensure_young_bytes(the_heap(), gc::weak::kSize);
  const Address weak = gc::take_young_bytes(gc::weak::kSize) + KT_NORMAL_PREFIX;
  gc::set_header(weak, header);
  gc::store(weak + gc::weak::kUnused, 0);
  gc::store(weak + gc::weak::kTarget, rooted.get());
  if (the_heap().eden_is_old()) ++the_heap().old_weaks;
  note_allocation(gc::weak::kSize);
  return weak;
}

int32_t GC_weakCanGet(KtState*, Address weak) {
  return gc::header_of(weak) != gc::header_for(KT_TYPE_DEAD_WEAK) ? 1 : 0;
}

Address GC_weakGet(KtState*, Address weak) { return gc::load(weak + gc::weak::kTarget); }

size_t GC_size(KtState*, Address value) {
  if (!gc::is_pointer(value)) return 0;
  const Rooted rooted(value);
  const ExposedFrames frames;
  return gc::reachable_bytes(the_heap(), std::array{rooted.get()});
}

size_t GC_sizeAll(KtState*) { return gc::all_reachable_bytes(the_heap()); }

void GC_share(KtState*, Address value) {
  if (!gc::is_pointer(value)) return;
  const Rooted rooted(value);
  const ExposedFrames frames;
  gc::collect(the_heap(), gc::Effort::Tenure);
  gc::share(the_heap(), rooted.get());
}
