// The heap's address space. It is reserved once, and a page costs nothing until it is first touched.
//
//   | old ->     <- large | side tables | survivors | survivors | eden -> | guard | <- stack |
#pragma once

#include "gc/address.h"
#include "gc/options.h"

namespace kiloton::gc {

inline constexpr size_t kHugePage = 2 * kMiB;
inline constexpr size_t kLargestPage = 64 * kKiB;  // of the ordinary kind, on any target

// Gives the whole pages in `range` back to the system.
void release_pages(Range range);
// Makes them resident, and changes no byte. Before Linux 5.14 it does nothing.
void populate_pages(Range range);

class Memory {
 public:
  explicit Memory(const Options& options);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  size_t physical = 0;  // what the machine or container has
  size_t capacity = 0;  // the most that objects, frames and side tables may take together

  Range mature;  // old objects from the bottom up, large ones from the top down
  Range remembered_bits;
  Range remembered_list;
  Range young;  // spans the next three
  Range survivors[2];
  Range first_eden;  // on small pages, so that a short run never clears a huge one
  Range eden;        // large enough for a mark table of the whole mature space
  Range guard;
  Range stack;

 private:
  void reserve(size_t bytes);
  void divide();
  void ask_for_huge_pages() const;

  Range whole_;
};

}  // namespace kiloton::gc
