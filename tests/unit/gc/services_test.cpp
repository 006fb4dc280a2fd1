// Threads, signals, sizes, sharing, worlds and reports, through the functions that compiled code calls.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <sstream>

#include "gc/system_limits.h"
#include "tests/unit/gc/mock_program.h"

namespace kiloton::gc::mock {
namespace {

using testing::ElementsAre;
using testing::ExitedWithCode;
using testing::HasSubstr;

std::string temporary_path(const std::string& name) {
  return testing::TempDir() + "kiloton-gc-" + std::to_string(getpid()) + "-" + name;
}

std::string read_file(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

// A paused thread whose top frame holds `value`, above the current frames.
Address fork_thread(Address value) {
  push_frame(value);
  GC_copyCurrentThread(&kt_state);
  pop_frame();
  return GC_getSavedThread(&kt_state);
}

void switch_to(Address thread) {
  kt_state.atomic_state = kt_state.atomic_state + 1;
  GC_switchToThread(&kt_state, thread, 0);
}

TEST(Threads, CapturingAgainCopiesLittleHoweverDeepTheStack) {
  const Session session(Options{});
  for (int depth = 0; depth < 200'000; ++depth) push_frame(kNothing);
  fork_thread(kNothing);
  const Address before = frontier();
  fork_thread(kNothing);
  EXPECT_LT(frontier() - before, kKiB);
  size_t count = 0;
  runtime::walk_frames([](const KtFrameLayout&, void* counter) { return ++*static_cast<size_t*>(counter) != 0; },
                       &count);
  EXPECT_EQ(count, 200'001U);
}

TEST(Threads, AFrameThatReturnedKeepsNothingAlive) {
  const Session session;
  for (int depth = 0; depth < 1000; ++depth) push_frame(kNothing);
  push_frame(new_object(kCell, 0));
  store(global_slot(), GC_weakNew(&kt_state, kWeak, load(top_slot())));
  switch_to(GC_getCurrentThread(&kt_state));
  pop_frame();
  GC_collect(&kt_state, 0, 1);
  EXPECT_FALSE(GC_weakCanGet(&kt_state, load(global_slot())));
}

TEST(Signals, WaitForTheEndOfACriticalSectionAndKeepTheRequest) {
  constexpr Address kInHandler = 3;
  const Session session;
  GC_setSignalHandlerThread(&kt_state, fork_thread(kInHandler));
  kt_state.atomic_state = 1;
  runtime::signal_arrived();
  GC_collect(&kt_state, 0, 0);
  EXPECT_NE(kt_state.limit, nullptr);
  EXPECT_EQ(load(top_slot()), kNothing);

  kt_state.atomic_state = 0;
  GC_collect(&kt_state, 5 * kMiB, 0);
  EXPECT_EQ(load(top_slot()), kInHandler);
  EXPECT_EQ(kt_state.atomic_state, 1U);
  take_young_bytes(free_young_bytes());

  GC_finishSignalHandler(&kt_state);
  GC_switchToThread(&kt_state, GC_getSavedThread(&kt_state), 0);
  EXPECT_EQ(load(top_slot()), kNothing);
  EXPECT_GE(free_young_bytes(), 5 * kMiB);
}

TEST(Signals, AMinorCollectionWakesFinalizersOnlyIfAWeakDied) {
  const Session session;
  GC_setSignalHandlerThread(&kt_state, fork_thread(kNothing));
  runtime::handle_gc_signal();
  collect(heap(), Effort::Minor);
  EXPECT_FALSE(runtime::gc_signal_is_pending());
  store(top_slot(), GC_weakNew(&kt_state, kWeak, new_object(kCell, 0)));
  collect(heap(), Effort::Minor);
  EXPECT_TRUE(runtime::gc_signal_is_pending());
  EXPECT_EQ(kt_state.limit, nullptr);
}

// The top frame gets an array of `count` separately built lists.
void build_equal_lists(size_t count, size_t length) {
  store(global_slot(), new_sequence(kArray, count));
  for (size_t index = 0; index < count; ++index) {
    build_list(length);
    store_with_barrier(load(global_slot()), kWord * index, load(top_slot()));
  }
  store(top_slot(), load(global_slot()));
}

TEST(Share, MergesEqualStructures) {
  const Session session;
  build_equal_lists(10, 5000);
  const size_t array_bytes = KT_SEQUENCE_PREFIX + 10 * kWord;
  EXPECT_EQ(GC_size(&kt_state, load(top_slot())), array_bytes + 10 * 5000 * 32);
  GC_share(&kt_state, load(top_slot()));
  EXPECT_EQ(GC_size(&kt_state, load(top_slot())), array_bytes + 5000 * 32);
}

TEST(Share, AllHappensAtTheNextMajorCollection) {
  const Session session;
  build_equal_lists(10, 5000);
  GC_setHashConsDuringGC(&kt_state, 1);
  GC_collect(&kt_state, 0, 1);
  EXPECT_LT(GC_getLastMajorStatisticsBytesLive(&kt_state), 5010U * 32);
  EXPECT_EQ(names_in_list(load(load(top_slot()) + 9 * kWord)).size(), 5000U);
}

TEST(Share, KeepsIdentityAndCyclesAndCountsNoStatic) {
  const Session session;
  const Address pair = new_object(kPair, 0);
  for (const size_t side : {kLeft, kRight}) {
    const Address cell = new_object(kCell, 1);
    store(cell + kLeft, pair);
    store(cell + kRight, immutable_static());
    store(pair + side, cell);
  }
  store(top_slot(), pair);
  GC_share(&kt_state, pair);
  EXPECT_EQ(GC_size(&kt_state, load(top_slot())), 3U * 32);
}

class World : public testing::Test {
 protected:
  ~World() override { std::remove(path_.c_str()); }

  void save() const {
    GC_saveWorld(&kt_state, path_.c_str());
    ASSERT_TRUE(GC_getSaveWorldStatus(&kt_state));
  }

  void expect_refusal(const std::string& bytes, const char* reason) const {
    std::ofstream(path_) << bytes;
    EXPECT_EXIT(runtime::load_world(path_.c_str()), ExitedWithCode(1), reason);
  }

  const std::string path_ = temporary_path("world");
};

TEST_F(World, LoadsIntoAHeapAtAnotherAddress) {
  Address saved_base = 0;
  {
    const Session session;
    saved_base = heap().old.begin;
    store(global_slot(), new_sequence(kArray, 100'000));
    build_list(3);
    store_with_barrier(load(global_slot()), 0, GC_weakNew(&kt_state, kWeak, load(top_slot())));
    for (int depth = 0; depth < 1000; ++depth) push_frame(immutable_static());
    save();
  }
  const Session session({.max_heap = 64 * kMiB, .verify = true});
  ASSERT_NE(heap().old.begin, saved_base);
  runtime::load_world(path_.c_str());
  EXPECT_FALSE(GC_getAmOriginal(&kt_state));
  GC_collect(&kt_state, 0, 1);
  EXPECT_EQ(load(top_slot()), immutable_static());
  for (int depth = 0; depth < 1000; ++depth) pop_frame();
  EXPECT_THAT(names_in_list(load(top_slot())), ElementsAre(2, 1, 0));
  EXPECT_EQ(GC_weakGet(&kt_state, load(load(global_slot()))), load(top_slot()));
}

TEST_F(World, ABadFileIsRefusedWithTheReason) {
  const Session session;
  build_list(100);
  save();
  std::string bytes = read_file(path_);
  expect_refusal("", "not a saved world");
  expect_refusal("some other file, long enough to hold a signature", "not a saved world");
  expect_refusal(bytes.substr(0, bytes.size() - kWord), "cut short or damaged");
  bytes[bytes.size() / 2] ^= 1;
  expect_refusal(bytes, "cut short or damaged");
  EXPECT_EXIT(runtime::load_world("/no/such/world"), ExitedWithCode(1), "/no/such/world: No such file");
}

TEST_F(World, AFailedSaveLeavesTheEarlierFile) {
  const Session session;
  save();
  const std::string earlier = read_file(path_);
  build_list(10'000);
  const auto save_with_little_room = [&] {
    const rlimit limit = {16 * kKiB, 16 * kKiB};
    setrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    GC_saveWorld(&kt_state, path_.c_str());
    _exit(GC_getSaveWorldStatus(&kt_state) != 0 ? 0 : errno);
  };
  EXPECT_EXIT(save_with_little_room(), ExitedWithCode(EFBIG), "");
  EXPECT_EQ(read_file(path_), earlier);
}

TEST(Reports, TheSummaryAndTheTraceCountEachCollection) {
  const std::string summary = temporary_path("summary");
  const std::string trace = temporary_path("trace");
  {
    const Session session({.summary = true,
                           .summary_file = std::fopen(summary.c_str(), "w"),
                           .trace_file = std::fopen(trace.c_str(), "w")});
    build_list(1000);
    GC_collect(&kt_state, 0, 1);
    runtime::report_heap_statistics();
  }
  EXPECT_THAT(read_file(summary), testing::ContainsRegex("\nmark-compact\t +[0-9]+\t      1\t         32,040\t"));
  EXPECT_THAT(read_file(summary), HasSubstr("\ntotal bytes allocated: 32,024 bytes\n"));
  EXPECT_THAT(read_file(trace), testing::MatchesRegex(R"(\[.*"minor".*"major".*"kept":32040.*"old":32024.*\}\]
)"));
  std::remove(summary.c_str());
  std::remove(trace.c_str());
}

TEST(FrameTable, FindsEveryNativeSiteOfEveryUnit) {
  constexpr int kSites = 300;
  static char code[kSites];
  static KtFrameLayout layouts[kSites];
  static KtNativeSite sites[kSites];
  for (int index = 0; index < kSites; ++index) {
    KtNativeSite& site = sites[index];
    site.return_address = static_cast<int32_t>(address_of(&code[index]) - address_of(&site.return_address));
    site.layout = static_cast<int32_t>(address_of(&layouts[index]) - address_of(&site.layout));
  }
  const KtNativeSites units[] = {{sites + 100, sites + kSites}, {sites, sites}, {sites, sites + 100}};
  FrameTable table(units);
  for (int index = 0; index < kSites; ++index) EXPECT_EQ(&table.find(address_of(&code[index])), &layouts[index]);
  EXPECT_DEATH(table.find(address_of(code + kSites)), "no frame table lists");
}

TEST(FrameTable, EntriesListSlotsSinglyInRunsAndByBits) {
  const struct {
    KtFrameLayout layout = {.size = 800, .source_seq = 0, .entry_count = 5};
    uint32_t entries[5] = {8, 2 * KT_FRAME_ENTRY_KINDS + KT_FRAME_RUN, 80, 5 * KT_FRAME_ENTRY_KINDS + KT_FRAME_BITS,
                           2 * KT_FRAME_ENTRY_KINDS + KT_FRAME_BITS};
  } frame;
  std::vector<Address> slots;
  for_each_frame_slot(0, frame.layout, [&](Address slot) { slots.push_back(slot); });
  EXPECT_EQ(slots, (std::vector<Address>{8, 16, 24, 80, 88, 104, 336}));
}

TEST(ControlGroups, TheLeastLimitOnThePathCounts) {
  const std::string mount = temporary_path("groups");
  const std::string folders[] = {mount, mount + "/a", mount + "/a/b", mount + "/memory"};
  const std::pair<std::string, const char*> files[] = {{mount + "/a/memory.max", "5000\n"},
                                                       {mount + "/a/b/memory.max", "max\n"},
                                                       {mount + "/memory/memory.limit_in_bytes", "7000\n"},
                                                       {mount + "/self", ""}};
  for (const std::string& folder : folders) mkdir(folder.c_str(), 0700);
  for (const auto& [path, text] : files) std::ofstream(path) << text;
  const auto limit_for = [&](const char* membership) {
    std::ofstream(mount + "/self") << membership;
    return control_group_limit((mount + "/self").c_str(), mount.c_str());
  };
  EXPECT_EQ(limit_for("0::/a/b\n"), 5000U);
  EXPECT_EQ(limit_for("0::/\n"), SIZE_MAX);
  EXPECT_EQ(limit_for("5:cpu:/a\n4:memory:/docker/x\n"), 7000U);
  for (const auto& file : files) std::remove(file.first.c_str());
  std::for_each(std::rbegin(folders), std::rend(folders), [](const std::string& folder) { rmdir(folder.c_str()); });
}

TEST(Sizing, EdenGrowsWhileMuchSurvivesAndShrinksAfterwards) {
  Sizing sizing({}, 16 * kGiB, 16 * kGiB);
  const size_t smallest = sizing.eden();
  for (int count = 0; count < 50; ++count)
    sizing.after_minor({.allocated = sizing.eden(), .copied = sizing.eden() / 4});
  EXPECT_GE(sizing.eden(), 8 * smallest);
  for (int count = 0; count < 500; ++count) sizing.after_minor({.allocated = sizing.eden(), .copied = 100});
  EXPECT_EQ(sizing.eden(), smallest);
}

TEST(Sizing, AgeingResumesWhenEdenGrows) {
  Sizing sizing({}, 16 * kGiB, 16 * kGiB);
  const size_t eden = sizing.eden();
  sizing.after_minor({.allocated = eden, .copied = eden / 4, .aged = eden / 4, .aged_again = eden / 4});
  ASSERT_EQ(sizing.survivors(), 0U);
  sizing.after_minor({.allocated = eden, .copied = eden / 4});
  EXPECT_GT(sizing.eden(), eden);
  EXPECT_NE(sizing.survivors(), 0U);
}

TEST(Sizing, GarbageThatAwaitsFinalizersDoesNotMakeTheHeapGrow) {
  for (const size_t links : {1, 2, 3, 8, 24}) {
    Sizing sizing({}, 64 * kGiB, 64 * kGiB);
    std::deque<size_t> shares(links);  // what each of the next collections will find dead
    size_t live = 0;
    for (int count = 0; count < 200; ++count) {
      const size_t made = std::max(sizing.headroom(live, 0), sizing.eden()) / links;
      live += made * links - shares.front();
      shares.pop_front();
      shares.push_back(0);
      for (size_t& share : shares) share += made;
      sizing.after_major(live, {.has_finalizers = true});
      if (links == 1) {
        ASSERT_LT(sizing.major_threshold(), 200 * kMiB);
      }
      sizing.after_finalizers();
      ASSERT_LT(live, 256 * kMiB) << links;
    }
  }
}

TEST(Sizing, FinalizersCostAnExtraCollectionOnlyWhenTheLiveDataHasDoubled) {
  Sizing sizing({}, 64 * kGiB, 64 * kGiB);
  const auto is_due_after = [&](size_t live) {
    sizing.after_major(live, {.has_finalizers = true});
    sizing.after_finalizers();
    return sizing.headroom(live, 0) == 0;
  };
  EXPECT_TRUE(is_due_after(100 * kMiB));
  EXPECT_FALSE(is_due_after(99 * kMiB));
  EXPECT_FALSE(is_due_after(200 * kMiB));
  EXPECT_TRUE(is_due_after(300 * kMiB));
}

TEST(Sizing, ClearedWeaksPutOffTheNextMajorCollection) {
  const auto threshold = [](size_t cleared) {
    Sizing sizing({}, 64 * kGiB, 64 * kGiB);
    sizing.after_major(30 * kMiB, {.cleared = cleared});
    return sizing.major_threshold();
  };
  EXPECT_LT(threshold(100), threshold(0) + kMiB);
  EXPECT_GT(threshold(100000), threshold(0) + 12 * kMiB);
}

TEST(Sizing, AMajorCollectionLeavesRoomForARealMinorOne) {
  Sizing sizing({}, 64 * kGiB, 64 * kGiB);
  sizing.after_minor({.allocated = 100 * kMiB, .copied = 100 * kMiB, .promoted = 100 * kMiB});
  sizing.after_major(0);
  EXPECT_LT(sizing.recent_promotion(), sizing.major_threshold());
}

TEST(Sizing, TheHeapStaysWithinThreeTimesTheLiveDataPlus64Megabytes) {
  for (size_t live = kKiB; live < 8 * kGiB; live *= 3) {
    for (const size_t cleared : {size_t{0}, live / weak::kSize}) {
      Sizing sizing({}, 64 * kGiB, 64 * kGiB);
      sizing.after_major(live);
      sizing.after_major(live, {.cleared = cleared});  // a steady heap gets the most
      for (int count = 0; count < 50; ++count)
        sizing.after_minor({.allocated = sizing.eden(), .copied = sizing.eden()});
      const size_t mature = sizing.major_threshold() + std::max(sizing.slack(), sizing.eden() + sizing.survivors());
      EXPECT_LE(mature + std::max(mature / 16, sizing.eden()) + 2 * sizing.survivors(), 3 * live + 64 * kMiB) << live;
    }
  }
}

}  // namespace
}  // namespace kiloton::gc::mock
