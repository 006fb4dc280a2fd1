#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <random>
#include <thread>

#include "gc/lanes.h"
#include "gc/mark_table.h"
#include "gc/minor.h"
#include "gc/verify.h"
#include "tests/unit/gc/mock_program.h"

namespace kiloton::gc::mock {
namespace {

using testing::ExitedWithCode;

constexpr size_t kPairBytes = 32;

std::vector<uint64_t> countdown(size_t count) {
  std::vector<uint64_t> names(count);
  std::iota(names.rbegin(), names.rend(), 0);
  return names;
}

void churn(size_t bytes) {
  for (size_t done = 0; done < bytes; done += kPairBytes) new_object(kPair, 0);
}

size_t resident_bytes(Range range) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const Address begin = round_down(range.begin, page);
  std::vector<unsigned char> pages((range.end - begin + page - 1) / page);
  EXPECT_EQ(mincore(pointer_to(begin), range.end - begin, pages.data()), 0);
  return page * std::count_if(pages.begin(), pages.end(), [](unsigned char state) { return (state & 1) != 0; });
}

TEST(Minor, AnObjectIsPromotedWhenItSurvivesASecondTime) {
  const Session session;
  build_list(1);
  collect(heap(), Effort::Minor);
  EXPECT_TRUE(heap().is_young(load(top_slot())));
  collect(heap(), Effort::Minor);
  EXPECT_TRUE(PointsInto(heap().old)(load(top_slot())));
}

TEST(Minor, AListEndsUpInOrder) {
  const Session session;
  build_list(100);
  collect(heap(), Effort::Tenure);
  for (Address pair = load(top_slot()); load(pair) != 0; pair += kPairBytes) {
    ASSERT_EQ(load(pair + kRight), pair + kPairBytes);
  }
}

TEST(Minor, OneUpdateOfAHugeArrayCostsOneSlot) {
  const Session session(Options{});
  store(top_slot(), new_sequence(kArray, 10'000'000));
  for (int repeat = 0; repeat < 3; ++repeat) {
    store_with_barrier(load(top_slot()), kWord * 5'000'000, kNothing);
    store_with_barrier(load(top_slot()), kWord * 5'000'000, new_object(kPair, 42));
  }
  collect(heap(), Effort::Minor);
  EXPECT_EQ(heap().statistics.slots_remembered, 1U);
  EXPECT_EQ(load(load(load(top_slot()) + kWord * 5'000'000)), 42U);
}

TEST(Minor, WhatLastsIsMadeInTheOldSpace) {
  constexpr size_t kCount = 96 * kMiB / kPairBytes;
  const Session session(Options{});
  build_list(kCount);
  EXPECT_LT(heap().statistics.minor.bytes_kept, kCount * kPairBytes * 2 / 3);
  EXPECT_EQ(names_in_list(load(top_slot())), countdown(kCount));
  churn(256 * kMiB);
  EXPECT_FALSE(heap().eden_is_old());
}

TEST(Minor, AnOldEdenLeavesNoSlotRemembered) {
  const Session session(Options{});
  while (!heap().eden_is_old()) push_frame(new_object(kCell, 0));
  const Address slot = load(top_slot()) + kLeft;
  kt_remember(pointer_to(slot));  // as compiled code does when it stores a new object
  collect(heap(), Effort::Major);
  EXPECT_FALSE(heap().remembered.contains(slot));
}

TEST(Minor, AWeakKeepsItsTargetWhileMuchIsPromoted) {
  const Session session({.nursery = 4 * kMiB});
  build_list(2 * kMiB / kPairBytes);
  collect(heap(), Effort::Tenure);
  push_frame(GC_weakNew(&kt_state, kWeak, new_object(kCell, 7)));
  collect(heap(), Effort::Minor);
  ASSERT_TRUE(GC_weakCanGet(&kt_state, load(top_slot())));
  EXPECT_EQ(load(GC_weakGet(&kt_state, load(top_slot()))), 7U);
  collect(heap(), Effort::Major);
  EXPECT_FALSE(GC_weakCanGet(&kt_state, load(top_slot())));
}

TEST(Minor, ADeepStackIsScannedAtMostTwice) {
  const Session session(Options{});
  constexpr size_t kDepth = 100'000;
  for (size_t name = 0; name < kDepth; ++name) push_frame(new_object(kPair, name));
  for (int repeat = 0; repeat < 20; ++repeat) collect(heap(), Effort::Minor);
  EXPECT_LT(heap().statistics.root_bytes_scanned, 3 * heap().stack.frames().size());
  for (size_t name = kDepth; name-- != 0; pop_frame()) {
    ASSERT_EQ(load(load(top_slot())), name);
    churn(256);
  }
}

TEST(Minor, ALargeRequestIsContiguous) {
  const Session session;
  GC_collect(&kt_state, 50 * kMiB + 1, 0);
  EXPECT_GT(free_young_bytes(), 50 * kMiB);
}

// An old array of cells, each of which points to two earlier ones, near or far. Every other cell is reached only so.
TEST(Minor, TwoThreadsCopyEachObjectOnce) {
  constexpr size_t kCells = 100'000;
  const Session session({.nursery = 16 * kMiB, .threads = 2, .verify = true});
  store(top_slot(), new_sequence(kArray, 2 * kCells));
  collect(heap(), Effort::Tenure);
  const Address array = load(top_slot());
  std::mt19937 random(1);
  std::vector<Address> cells = {new_object(kCell, 0)};
  std::vector<size_t> far = {0};
  for (size_t name = 1; name <= kCells; ++name) {
    far.push_back(random() % name);
    const Address cell = cells.emplace_back(new_object(name % 100 == 0 ? kWide : kCell, name));
    store(cell + kLeft, cells[name - 1]);
    store(cell + kRight, cells[far[name]]);
    if (name % 2 == 0) store_with_barrier(array, kWord * name, cell);
    if (name % 1000 != 1) continue;
    store_with_barrier(array, kWord * name,
                       GC_weakNew(&kt_state, kWeak, name % 2000 == 1 ? cell : new_object(kCell, 0)));
    store_with_barrier(array, kWord * (name + 2), new_sequence(kBytes, 3000));
  }
  ASSERT_TRUE(heap().is_young(cells[0]));
  promote_young_on_two_threads(heap());
  heap().open_eden(heap().eden, KT_HEAP_SLOP);
  verify(heap(), "after two threads");

  cells[kCells] = load(array + kWord * kCells);
  for (size_t name = kCells; name != 0; --name) cells[name - 1] = load(cells[name] + kLeft);
  for (size_t name = 1; name <= kCells; ++name) {
    const Address element = load(array + kWord * name);
    ASSERT_EQ(load(cells[name]), name);
    ASSERT_EQ(load(cells[name] + kRight), cells[far[name]]);
    ASSERT_TRUE(name % 2 != 0 || element == cells[name]);
    ASSERT_TRUE(name % 1000 != 1 || GC_weakGet(&kt_state, element) == (name % 2000 == 1 ? cells[name] : kNothing));
  }
}

TEST(Lanes, ASlowHolderKeepsTheBacklogShort) {
  constexpr size_t kMost = 1000;
  constexpr size_t kSlots = 50 * kMost;
  Lanes lanes;
  std::thread finder([&] {
    Lanes::Mail mail;
    for (Address slot = 0; slot < kSlots; ++slot) {
      mail[0].push(slot);
      lanes.post(mail);
      lanes.await_backlog(kMost);
    }
    lanes.close();
  });
  Lanes::Mail nothing;
  Buffer<Address> work;
  size_t taken = 0;
  for (std::optional<Lanes::Lane> lane; (lane = lanes.exchange(nothing, lane, work, true)); work.clear()) {
    EXPECT_LE(work.size(), kMost + 1);
    taken += work.size();
    usleep(500);
  }
  finder.join();
  EXPECT_EQ(taken, kSlots);
}

// The thread that starts later finds its objects copied already, and so catches up and contends for each of the rest.
TEST(Minor, TwoThreadsOnListsOfTheSameObjectsKeepThemShared) {
  constexpr size_t kCount = 20'000;
  const Session session({.nursery = 16 * kMiB, .threads = 2});
  for (int round = 0; round < 10; ++round) {
    collect(heap(), Effort::Major);
    std::vector<Address> shared(kCount);
    for (Address& object : shared) object = new_object(kWide, 0);
    for (const Address list : {top_slot(), global_slot()}) {
      store(list, kNothing);
      for (const Address object : shared) {
        const Address pair = new_object(kPair, 0);
        store(pair + kLeft, object);
        store(pair + kRight, load(list));
        store(list, pair);
      }
    }
    ASSERT_TRUE(heap().is_young(shared[0]));
    promote_young_on_two_threads(heap());
    Address other = load(global_slot());
    for (Address pair = load(top_slot()); pair != kNothing; pair = load(pair + kRight), other = load(other + kRight)) {
      ASSERT_EQ(load(pair + kLeft), load(other + kLeft));
    }
  }
}

TEST(PageHelper, MakesPagesResidentAndChangesNoByte) {
  const Session session;
  const Address start = heap().memory.mature.begin + 8 * kMiB;
  const PageHelper::Request request = {{start, start + 5 * kMiB}, {start + 8 * kMiB, start + 11 * kMiB}};
  store(request.rising.begin, 42);
  PageHelper helper;
  ASSERT_TRUE(helper.start(request));
  if (const pid_t child = fork(); child == 0) {
    _exit(helper.start({}) ? 0 : 1);  // it must not wait for a thread that it does not have
  } else {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  while (!helper.start({})) usleep(1000);
  EXPECT_EQ(resident_bytes(request.rising), request.rising.size());
  EXPECT_EQ(resident_bytes(request.falling), request.falling.size());
  EXPECT_EQ(resident_bytes({request.falling.end + kHugePage, request.falling.end + 4 * kHugePage}), 0U);
  EXPECT_EQ(load(request.rising.begin), 42U);
}

TEST(Minor, ErrnoSurvives) {
  const Session session;
  errno = EPIPE;
  collect(heap(), Effort::Pack);
  EXPECT_EQ(errno, EPIPE);
}

// The list is cut into runs of `run` pairs, and every other run dies.
void expect_compaction_of_runs(size_t run, unsigned threads) {
  const Session session({.threads = threads, .verify = true});
  constexpr size_t kCount = 60'000;
  build_list(kCount);
  collect(heap(), Effort::Exact);
  const size_t before = heap().old.size();
  std::vector<uint64_t> kept;
  for (Address pair = load(top_slot()); is_pointer(pair); pair = load(pair + kRight)) {
    kept.push_back(load(pair));
    for (size_t cut = 0; kept.size() % run == 0 && cut < run; ++cut) {
      store(pair + kRight, load(load(pair + kRight) + kRight));
    }
  }
  collect(heap(), Effort::Exact);
  EXPECT_EQ(names_in_list(load(top_slot())), kept);
  EXPECT_EQ(before - heap().old.size(), kPairBytes * kCount / 2);
}

TEST(Major, ReclaimsExactlyTheGarbage) {
  for (const size_t run : {1, 15, 10'000}) {
    for (const unsigned threads : {1, 4}) expect_compaction_of_runs(run, threads);
  }
}

TEST(Major, APrefixThatStaysStillFollowsWhatMoves) {
  const Session session;
  build_list(50'000);
  collect(heap(), Effort::Exact);
  const Address first = load(top_slot());
  push_frame(kNothing);
  build_list(50'000);
  collect(heap(), Effort::Tenure);
  store(top_slot(), kNothing);
  store_with_barrier(first, kLeft, new_object(kPair, 42));
  collect(heap(), Effort::Major);
  pop_frame();
  EXPECT_EQ(load(top_slot()), first);
  EXPECT_EQ(load(load(first + kLeft)), 42U);
  EXPECT_LT(heap().old.size(), 51'000 * kPairBytes);
}

// The first chunk stays, and ends with the first two words of a dead sequence. A pair then slides up against them.
TEST(Major, TheStumpOfADeadSequenceIsNotTakenForAPrefix) {
  const Session session;
  store(global_slot(), new_sequence(kBytes, 0));
  collect(heap(), Effort::Tenure);
  build_list((kChunk - 2 * kWord - heap().old.size()) / kPairBytes);
  collect(heap(), Effort::Tenure);
  ASSERT_EQ(heap().old.size(), kChunk - 2 * kWord);
  const Address last = heap().old.end - kPairBytes + KT_NORMAL_PREFIX;
  push_frame(new_sequence(kBytes, 800));
  collect(heap(), Effort::Tenure);
  store_with_barrier(last, kLeft, new_object(kPair, 42));
  pop_frame();
  collect(heap(), Effort::Major);
  ASSERT_EQ(load(last + kLeft), heap().old.begin + kChunk + KT_NORMAL_PREFIX);
  collect(heap(), Effort::Exact);
  EXPECT_EQ(load(last + kLeft), last + kPairBytes);
  EXPECT_EQ(load(load(last + kLeft)), 42U);
}

TEST(Major, MemoryGoesBackWhenTheLiveDataShrinks) {
  const Session session(Options{});
  build_list(3'000'000);
  collect(heap(), Effort::Major);
  const Range was_used = heap().old;
  EXPECT_GE(resident_bytes(was_used), 90 * kMiB);
  store(top_slot(), kNothing);
  collect(heap(), Effort::Major);
  EXPECT_LT(resident_bytes(was_used), 24 * kMiB);
}

TEST(Large, IsNeitherTouchedNorMoved) {
  const Session session(Options{});
  const Address array = new_sequence(kArray, 32 * kMiB);
  store(top_slot(), array);
  EXPECT_LE(resident_bytes({array, array + 256 * kMiB}), 2 * kHugePage);
  collect(heap(), Effort::Exact);
  EXPECT_EQ(load(top_slot()), array);
}

TEST(Large, ReusedMemoryHoldsNoStalePointers) {
  const Session session;
  for (size_t round = 0; round < 60; ++round) {
    const size_t length = 100'000 + 7919 * (round % 5);
    const Address bytes = new_sequence(kBytes, kWord * length);
    std::memset(pointer_to(bytes), 0xF0, kWord * length);
    const Address array = new_sequence(kArray, length);
    ASSERT_EQ(std::string_view(pointer_to(array), kWord * length).find_first_not_of('\0'), std::string_view::npos);
    if (round % 7 == 0) push_frame(array);
  }
  EXPECT_LT(heap().large.extent().size(), 40 * kMiB);
}

TEST(Limits, LiveDataMayFillMostOfTheHeap) {
  constexpr size_t kLimit = 16 * kMiB;
  constexpr size_t kCount = kLimit / 100 * 85 / kPairBytes;
  for (const Options& options : {Options{.fixed_heap = kLimit}, Options{.max_heap = kLimit}}) {
    const Session session(options);
    build_list(kCount);
    push_frame(kNothing);
    for (int repeat = 0; repeat < 40; ++repeat) build_list(10'000);
    pop_frame();
    EXPECT_EQ(names_in_list(load(top_slot())), countdown(kCount));
    EXPECT_LE(resident_bytes({heap().old.begin, heap().memory.stack.end}), kLimit + kMiB / 2);
  }
}

TEST(Limits, WhatCannotFitEndsWithTheMessage) {
  const Session session({.max_heap = 4 * kMiB});
  EXPECT_EXIT(build_list(kMiB), ExitedWithCode(1), "^Out of memory with max heap size 4,194,304");
  EXPECT_EXIT(new_sequence(kBytes, 4 * kMiB), ExitedWithCode(1), "^Out of memory with max heap");
  EXPECT_EXIT(GC_collect(&kt_state, SIZE_MAX, 0), ExitedWithCode(1), "^Out of memory with max heap");
  EXPECT_EXIT(new_sequence(kArray, SIZE_MAX / 4), ExitedWithCode(1), "^Out of memory.  Unable to allocate sequence");
  EXPECT_EXIT(for (;;) push_frame(kNothing), ExitedWithCode(1), "^Out of memory.  Unable to grow the stack");
}

TEST(Limits, AFaultOutsideTheGuardIsNotOutOfMemory) {
  const Session session;
  EXPECT_DEATH(raise(SIGSEGV), testing::Not(testing::HasSubstr("Out of memory")));
}

TEST(Stress, EveryObjectMovesAndItsPlaceIsPoisoned) {
  const Session session({.stress = 1000});
  build_list(1);
  for (const Effort effort : {Effort::Minor, Effort::Minor, Effort::Major, Effort::Major}) {
    const Address before = load(top_slot());
    collect(heap(), effort);
    EXPECT_NE(load(top_slot()), before);
    EXPECT_NE(header_of(before), kPair);
  }
}

TEST(Stress, EveryNthAllocationCollects) {
  const Session session({.stress = 10});
  build_list(1000);
  EXPECT_GE(heap().statistics.minor.count, 100U);
  EXPECT_GE(heap().statistics.major.count, 10U);
  EXPECT_EQ(names_in_list(load(top_slot())), countdown(1000));
}

class Verify : public testing::Test {
 protected:
  Verify() {
    build_list(2);
    collect(heap(), Effort::Tenure);
    pair_ = load(top_slot());
  }
  static void check() { verify(heap(), "in a test"); }

  const Session session_;
  Address pair_;
};

TEST_F(Verify, CatchesAMissingBarrier) {
  store(pair_ + kLeft, new_object(kPair, 0));
  EXPECT_DEATH(check(), "offset 8 of the object at .* the write barrier did not record");
}

TEST_F(Verify, CatchesADroppedRoot) {
  const Address dropped = new_object(kPair, 0);
  collect(heap(), Effort::Minor);
  push_frame(dropped);
  EXPECT_DEATH(check(), "offset 8 of the frame at .* stale or wild");
}

TEST_F(Verify, CatchesAnInteriorPointer) {
  store(pair_ + kLeft, pair_ + kRight);  // the word before it is 1, which passes for a header
  EXPECT_DEATH(check(), "gc-verify, in a test: offset 8 of the object");
}

TEST_F(Verify, CatchesAllocationPastTheLimit) {
  take_young_bytes(free_young_bytes() + kWord);
  EXPECT_DEATH(GC_collect(&kt_state, 0, 0), "allocated more than its heap check allowed");
}

TEST_F(Verify, CatchesABadHeader) {
  set_header(load(pair_ + kRight), header_for(999));
  EXPECT_DEATH(check(), "offset 16 of the object .* valid header");
}

TEST_F(Verify, CatchesAWriteToASettledFrame) {
  const Address deep_slot = top_slot();
  for (int depth = 0; depth < 1000; ++depth) push_frame(kNothing);
  collect(heap(), Effort::Tenure);
  store(deep_slot, new_object(kPair, 0));
  EXPECT_DEATH(check(), "below a settled watermark");
}

}  // namespace
}  // namespace kiloton::gc::mock
