// Random programs run on the real heap and on a model of it that never collects. The two must always agree.
#include <map>
#include <random>
#include <set>

#include "tests/unit/gc/mock_program.h"

namespace kiloton::gc::mock {
namespace {

using Name = int;  // an index into the model; kNone stands for any value that is not in the heap
constexpr Name kNone = -1;

struct ModelObject {
  Address header;
  std::vector<Name> children;  // for a weak, its target; for a thread, the values in its frames
};

size_t offset_of(Address header, size_t child) {
  if (header == kArray) return kWord * child;
  return header == kRecords ? 12 * child + 4 : kWord * (child + 1);
}

constexpr Address kThread = header_for(KT_TYPE_THREAD);

class RandomMutator {
 public:
  explicit RandomMutator(unsigned seed) : random_(seed) {}

  void run(int steps) {
    for (int step = 1; step <= steps && !testing::Test::HasFailure(); ++step) {
      act();
      if (step % 500 == 0) compare();
    }
    GC_collect(&kt_state, 0, 1);
    is_exact_ = true;
    compare();
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }

  void act() {
    const size_t choice = below(1000);
    if (choice < 500) return allocate();
    if (choice < 650) return mutate();
    if (choice < 720) return push(load(top_slot()), frames_.back());
    if (choice < 850) return pop(1 + below(3));
    if (choice < 900) return descend();
    if (choice < 920) return swap_with_global();
    if (choice < 940) return make_weak();
    if (choice < 955) return capture();
    if (choice < 970) return throw_to_top();
    if (choice < 985) return copy_elements();
    if (choice < 990) return recurse();
    if (choice < 993) return pop(below(600));
    collect(heap(), static_cast<Effort>(below(5)));
  }

  Name define(Address header, std::vector<Name> children) {
    model_.push_back({header, std::move(children)});
    return static_cast<Name>(model_.size() - 1);
  }

  void push(Address value, Name name) {
    push_frame(value, below(20) == 0 ? FrameSize::Large : FrameSize::Small);
    frames_.push_back(name);
  }

  void pop(size_t count) {
    for (; count != 0 && frames_.size() > 1; --count) {
      pop_frame();
      frames_.pop_back();
    }
  }

  void set_top(Address value, Name name) {
    store(top_slot(), value);
    frames_.back() = name;
  }

  void recurse() {
    for (size_t depth = below(400); depth != 0; --depth) {
      push(immutable_static(), kNone);
      if (below(4) == 0) allocate();
    }
  }

  // The new object points to the top value, and takes its place.
  void allocate() {
    constexpr Address kHeaders[] = {kPair, kPair, kPair, kCell, kCell, kCell, kEmpty, kWide, kArray, kRecords, kBytes};
    const Address header = kHeaders[below(std::size(kHeaders))];
    const Shape& shape = heap().layouts.shapes()[header];
    const size_t length = below(below(30) == 0 ? 12'000 : 9);
    const size_t count = shape.pointer_count * (shape.has_length() ? length : 1);
    const Address object = shape.has_length() ? new_sequence(header, length) : new_object(header, model_.size());
    if (header == kBytes) std::memset(pointer_to(object), static_cast<char>(model_.size()), length);
    const Name name = define(header, std::vector(count, kNone));
    if (count != 0) write(object, name, below(count), load(top_slot()), frames_.back());
    set_top(object, name);
  }

  void write(Address object, Name name, size_t child, Address value, Name value_name) {
    store_with_barrier(object, offset_of(model_[name].header, child), value);
    model_[name].children[child] = value_name;
  }

  [[nodiscard]] bool has_fields(Name name) const {
    return name != kNone && !model_[name].children.empty() && model_[name].header != kWeak &&
           model_[name].header != kThread;
  }

  // Stores the top value into the global's object.
  void mutate() {
    if (!has_fields(global_)) return swap_with_global();
    write(load(global_slot()), global_, below(model_[global_].children.size()), load(top_slot()), frames_.back());
  }

  void descend() {
    const Name name = frames_.back();
    if (!has_fields(name)) return;
    const size_t child = below(model_[name].children.size());
    push(load(load(top_slot()) + offset_of(model_[name].header, child)), model_[name].children[child]);
  }

  void swap_with_global() {
    const Address value = load(global_slot());
    store(global_slot(), load(top_slot()));
    set_top(value, std::exchange(global_, frames_.back()));
  }

  void copy_elements() {
    if (!has_fields(global_) || model_[global_].header != kArray) return;
    std::vector<Name>& children = model_[global_].children;
    const size_t count = below(children.size());
    const size_t from = below(children.size() - count);
    const size_t to = below(children.size() - count);
    GC_sequenceCopy(&kt_state, load(global_slot()), to, load(global_slot()), from, count);
    std::memmove(&children[to], &children[from], count * sizeof(Name));
  }

  void make_weak() {
    const Address weak = GC_weakNew(&kt_state, kWeak, load(top_slot()));
    const Name name = define(kWeak, {frames_.back()});
    below(2) == 0 ? push(weak, name) : set_top(weak, name);
  }

  void capture() {
    GC_copyCurrentThread(&kt_state);
    push(GC_getSavedThread(&kt_state), define(kThread, frames_));
  }

  void throw_to_top() {
    if (frames_.back() == kNone || model_[frames_.back()].header != kThread) return;
    kt_state.atomic_state = 1;
    GC_switchToThread(&kt_state, GC_copyThread(&kt_state, load(top_slot())), 0);
    frames_ = model_[frames_.back()].children;
  }

  // Pairs each reachable object with its name, one to one.
  void match(Address value, Name name) {
    if (name == kNone) {
      EXPECT_TRUE(value == kNothing || value == 0 || value == immutable_static());
    } else if (const auto [known, is_new] = addresses_.emplace(name, value); is_new) {
      EXPECT_TRUE(seen_.insert(value).second);
      pending_.push_back(name);
    } else {
      EXPECT_EQ(known->second, value);
    }
  }

  void match_segments(Address segment, std::vector<Name> frames) {
    for (; segment != kNothing; segment = load(segment + segment::kOlder)) {
      heap().layouts.for_each_frame(segment::frames(segment), [&](Address frame, const KtFrameLayout&) {
        ASSERT_FALSE(frames.empty());
        match(load(frame + kWord), frames.back());
        frames.pop_back();
      });
    }
    EXPECT_TRUE(frames.empty());
  }

  void match_children(Name name) {
    const Address object = addresses_[name];
    const auto& [header, children] = model_[name];
    if (header == kWeak) return weaks_.push_back(name);
    ASSERT_EQ(header_of(object), header);
    if (header == kThread) return match_segments(load(object + thread::kFrames), children);
    if (header == kBytes) {
      const std::string_view bytes(pointer_to(object), length_of(object));
      EXPECT_EQ(bytes.find_first_not_of(static_cast<char>(name)), bytes.npos);
    } else if (header == kPair || header == kCell || header == kWide) {
      EXPECT_EQ(load(object), static_cast<Address>(name));
    }
    for (size_t child = 0; child < children.size(); ++child) {
      const Address value = load(object + offset_of(header, child));
      if (value != 0 || children[child] != kNone) match(value, children[child]);
    }
  }

  void match_weak(Name name) {
    const Address weak = addresses_[name];
    const Name target = model_[name].children[0];
    if (target == kNone || addresses_.contains(target)) {
      EXPECT_TRUE(GC_weakCanGet(&kt_state, weak));
      match(GC_weakGet(&kt_state, weak), target);
    } else if (is_exact_) {
      EXPECT_FALSE(GC_weakCanGet(&kt_state, weak));
    }
  }

  void compare() {
    addresses_.clear();
    seen_.clear();
    weaks_.clear();
    match(load(global_slot()), global_);
    std::vector<Name> frames = frames_;
    heap().stack.walk([&](Address frame, const KtFrameLayout&) {
      match(load(frame + kWord), frames.back());
      frames.pop_back();
      return true;
    });
    match_segments(kt_state.roots.older_frames, frames);
    while (!pending_.empty()) {
      const Name name = pending_.back();
      pending_.pop_back();
      match_children(name);
    }
    for (const Name weak : weaks_) match_weak(weak);
  }

  std::mt19937 random_;
  std::vector<ModelObject> model_;
  std::vector<Name> frames_ = {kNone};
  Name global_ = kNone;

  bool is_exact_ = false;
  std::map<Name, Address> addresses_;
  std::set<Address> seen_;
  std::vector<Name> pending_;
  std::vector<Name> weaks_;
};

void run_seeds(const Options& options, unsigned seeds, int steps) {
  for (unsigned seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Session session(options);
    RandomMutator(seed).run(steps);
  }
}

TEST(RandomMutator, WithDefaults) { run_seeds({.verify = true}, 4, 5000); }
TEST(RandomMutator, WithATinyNursery) { run_seeds({.nursery = 16 * kKiB, .verify = true}, 4, 4000); }
TEST(RandomMutator, InAFixedHeap) { run_seeds({.fixed_heap = 16 * kMiB, .verify = true}, 3, 5000); }
TEST(RandomMutator, UnderStress) { run_seeds({.stress = 17, .verify = true}, 4, 2000); }
TEST(RandomMutator, OnSeveralThreads) { run_seeds({.threads = 3, .verify = true}, 3, 5000); }

}  // namespace
}  // namespace kiloton::gc::mock
