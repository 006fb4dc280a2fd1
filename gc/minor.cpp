// The minor collection: which roots are copied from, where to, and by how many threads. gc/copier.h does the copying.
//
// An object is promoted if it has survived before, or if the slot that leads to it is old. So all that the remembered
// set reaches is promoted at once, and only what the stack and the globals alone reach gets a second chance to die.
// An old slot can still come to point at a survivor, one that was first reached the other way; it is remembered anew.
#include "gc/minor.h"

#include "gc/copier.h"
#include "gc/lanes.h"
#include "gc/workers.h"

namespace kiloton::gc {
namespace {

// The three targets of Copier::drain.

struct OldSpace {
  Address end;

  Address place(Address /*slot*/, Address /*object*/, size_t bytes) { return std::exchange(end, end + bytes); }
  static bool passes_on(Address /*slot*/, Address /*object*/) { return false; }
  static void note_shared(Address /*slot*/, Address /*copy*/) {}
};

struct SurvivorsFirst : OldSpace {
  Heap* heap;
  Range room;

  Address place(Address slot, Address object, size_t bytes) {
    if (object < heap->eden.begin || heap->memory.mature.contains(slot) || bytes > room.size())
      return OldSpace::place(slot, object, bytes);
    return std::exchange(room.begin, room.begin + bytes);
  }
  void note_shared(Address slot, Address copy) const {
    if (copy >= heap->memory.mature.end && heap->memory.mature.contains(slot)) heap->remembered.add(slot);
  }
};

// One of two threads that promote. Each claims the old space a block at a time, and posts its mail as it does.
class Promoter {
 public:
  Promoter(Copier& copier, Lanes& lanes, Address& old_end) : copier_(copier), lanes_(lanes), old_end_(old_end) {}

  void add_slot(Address slot) { mail_[Lanes::of(load(slot))].push(slot); }

  // Posts the slots that were added, and helps if many wait. What it cannot help with is in the other thread's lane.
  void post() {
    constexpr size_t kBacklogToHelp = 4096;
    constexpr size_t kLongestBacklog = 32768;
    if (lanes_.post(mail_) <= kBacklogToHelp) return;
    work(false);
    lanes_.await_backlog(kLongestBacklog);
  }

  void work(bool to_the_end) {
    for (std::optional<Lanes::Lane> lane; (lane = lanes_.exchange(mail_, lane, copier_.work, to_the_end));) {
      target_.lane = *lane;
      copier_.drain(target_);
    }
  }

 private:
  static constexpr size_t kBlock = 16 * kKiB;
  static constexpr size_t kLargestInBlock = kBlock / 16;

  struct Target {
    Promoter* promoter;
    Lanes::Lane lane = 0;
    Range room = {};

    Address place(Address /*slot*/, Address /*object*/, size_t bytes) {
      if (room.begin + bytes > room.end) [[unlikely]] {
        if (bytes > kLargestInBlock) return promoter->claim(bytes);
        room.begin = promoter->claim(kBlock);
        room.end = room.begin + kBlock - kWord;  // an object with no fields is copied with the next word
      }
      return std::exchange(room.begin, room.begin + bytes);
    }
    [[nodiscard]] bool passes_on(Address slot, Address object) const {
      if (Lanes::of(object) == lane) [[likely]]
        return false;
      promoter->mail_[Lanes::of(object)].push(slot);
      return true;
    }
    static void note_shared(Address /*slot*/, Address /*copy*/) {}
  };

  [[gnu::noinline]] Address claim(size_t bytes) {
    if (std::ranges::any_of(mail_, [](const Buffer<Address>& slots) { return !slots.empty(); })) lanes_.post(mail_);
    return std::atomic_ref(old_end_).fetch_add(bytes, std::memory_order_relaxed);
  }

  Copier& copier_;
  Lanes& lanes_;
  Address& old_end_;
  Lanes::Mail mail_;
  Target target_ = {this};
};

class MinorCollection {
 public:
  explicit MinorCollection(Heap& heap) : heap_(heap), copier_(heap) {
    swap_buffers();
    outcome_.allocated = heap.used_eden().size();
    outcome_.aged = heap.survivors.size();
    const bool is_in_first = heap.survivors.begin == heap.memory.survivors[0].begin;
    const Address other = heap.memory.survivors[is_in_first ? 1 : 0].begin;
    heap.survivors = {other, other};
  }

  void copy(size_t survivor_bytes) {
    const auto add = [this](Address slot) { copier_.push_if_young(slot); };
    SurvivorsFirst target = {{heap_.old.end}, &heap_, heap_.survivors};
    target.room.end += std::min(survivor_bytes, heap_.memory.survivors[0].size() - kOverrun);
    const auto promote = [&] { copier_.drain<OldSpace>(target); };
    const bool ageing = survivor_bytes != 0;
    scan_remembered_set(add, promote);
    scan_roots(ageing, add, [&] { ageing ? copier_.drain(target) : promote(); });
    heap_.old.end = target.end;
    heap_.survivors.end = target.room.begin;
  }

  void promote_on_two_threads() {
    Lanes lanes;
    Copier second(heap_);
    const auto lead = [&] {
      Promoter promoter(copier_, lanes, heap_.old.end);
      const auto add = [&](Address slot) {
        if (heap_.is_young(load(slot))) promoter.add_slot(slot);
      };
      const auto post = [&] { promoter.post(); };
      scan_remembered_set(add, post);
      scan_roots(false, add, post);
      lanes.close();
      promoter.work(true);
    };
    const auto help = [&] { Promoter(second, lanes, heap_.old.end).work(true); };
    heap_.layouts.frames().prepare();
    run_workers(2, [&, leader = pthread_self()] { pthread_equal(pthread_self(), leader) != 0 ? lead() : help(); });
    for (const Address weak : second.weaks) copier_.weaks.push(weak);
    outcome_.aged_again += second.outcome.aged_again;
    outcome_.plain += second.outcome.plain;
    outcome_.weaks_promoted += second.outcome.weaks_promoted;
  }

  MinorOutcome finish() {
    update_weaks();
    swap_buffers();
    outcome_.promoted = heap_.old.end - first_promoted_;
    outcome_.copied = outcome_.promoted + heap_.survivors.size();
    return outcome_;
  }

 private:
  void swap_buffers() {
    copier_.work.swap(heap_.minor_work);
    copier_.weaks.swap(heap_.weaks_with_young_targets);
  }

  // The slots are scattered, so they are fetched a batch ahead of their use.
  template <typename Add, typename Pause>
  void scan_remembered_set(const Add& add, const Pause& pause) {
    std::array<Address, 128> batch{};
    size_t count = 0;
    const auto flush = [&] {
      outcome_.remembered_slots += count;
      while (count != 0) add(batch[--count]);
      pause();
    };
    heap_.remembered.drain([&](Address slot) {
      prefetch(slot);
      batch[count++] = slot;
      if (count == batch.size()) flush();
    });
    flush();
  }

  template <typename Add, typename Pause>
  void scan_roots(bool ageing, const Add& add, const Pause& pause) {
    heap_.for_each_global_slot(add);
    pause();
    outcome_.root_bytes = kWord * heap_.static_slots().size() + heap_.stack.scan_unsettled(ageing, add, pause);
  }

  void update_weaks() {
    constexpr size_t kAhead = 8;
    Buffer<Address>& weaks = copier_.weaks;
    size_t still_watched = 0;
    for (size_t index = 0; index < weaks.size(); ++index) {
      if (index + 2 * kAhead < weaks.size()) {
        prefetch(weaks[index + 2 * kAhead] + weak::kTarget);
        prefetch(load(weaks[index + kAhead] + weak::kTarget) + KT_HEADER_OFFSET);
      }
      const Address object = weaks[index];
      const bool is_old = !heap_.is_young(object);
      const Address target = load(object + weak::kTarget);
      if (heap_.is_young(target)) {
        const Address copy = header_of(target);
        if (!is_forwarded(copy)) {
          weak::clear(object);
          ++outcome_.weaks_cleared;
          continue;
        }
        store(object + weak::kTarget, copy);
        if (is_old && heap_.is_young(copy)) weaks[still_watched++] = object;
      }
    }
    weaks.truncate(still_watched);
  }

  Heap& heap_;
  const Address first_promoted_ = heap_.old.end;
  Copier copier_;  // its weaks include the old ones whose targets were young
  MinorOutcome& outcome_ = copier_.outcome;
};

}  // namespace

MinorOutcome collect_young(Heap& heap, size_t survivor_bytes) {
  MinorCollection collection(heap);
  collection.copy(survivor_bytes);
  return collection.finish();
}

MinorOutcome promote_young_on_two_threads(Heap& heap) {
  MinorCollection collection(heap);
  collection.promote_on_two_threads();
  return collection.finish();
}

}  // namespace kiloton::gc
