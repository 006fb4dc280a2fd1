// A stand-in for compiled code: a few object types and frame layouts, and what the ABI says that code does with them.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "gc/collector.h"
#include "runtime/control/entry_points.h"
#include "runtime/control/state.h"

namespace kiloton::gc::mock {

// Every object with fields starts with a word that tests use as its name.
inline constexpr Address kBytes = header_for(KT_TYPE_WORD8_VECTOR);
inline constexpr Address kPair = header_for(9);      // name, two pointers
inline constexpr Address kCell = header_for(10);     // the same, with identity
inline constexpr Address kEmpty = header_for(11);    // no fields
inline constexpr Address kWide = header_for(12);     // name, 70 pointers
inline constexpr Address kArray = header_for(13);    // pointers
inline constexpr Address kRecords = header_for(14);  // elements of 4 plain bytes and a pointer, as under -align 4
inline constexpr Address kWeak = header_for(15);

inline constexpr size_t kLeft = 8;
inline constexpr size_t kRight = 16;

Address global_slot();       // in a static root
Address immutable_static();  // a pair

// A frame has one pointer slot, after its return word.
enum class FrameSize { Small, Large };
void push_frame(Address value, FrameSize size = FrameSize::Small);
void pop_frame();  // crosses the stack barrier if it is returned to
Address top_slot();

// These take no pointers, since they may collect.
Address new_object(Address header, uint64_t name);
Address new_sequence(Address header, size_t length);

void store_with_barrier(Address object, size_t offset, Address value);

// A list of pairs named count - 1 down to 0, linked through kRight, replaces the value in the top frame.
void build_list(size_t count);
std::vector<uint64_t> names_in_list(Address list);

inline Heap& heap() { return runtime::the_heap(); }

// A heap with a main thread and one frame.
class Session {
 public:
  explicit Session(const Options& options = {.verify = true});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();
};

}  // namespace kiloton::gc::mock
