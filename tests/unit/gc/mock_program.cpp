#include "tests/unit/gc/mock_program.h"

namespace {

using kiloton::gc::Address;
using namespace kiloton::gc::mock;

constexpr KtObjectType kTypes[] = {
    {KT_KIND_STACK, 0, 0, 0, 0},    {KT_KIND_NORMAL, 1, 0, 16, 1},  {KT_KIND_WEAK, 0, 0, 16, 0},
    {KT_KIND_SEQUENCE, 0, 0, 4, 0}, {KT_KIND_SEQUENCE, 0, 0, 8, 0}, {KT_KIND_SEQUENCE, 0, 0, 1, 0},
    {KT_KIND_SEQUENCE, 0, 0, 4, 0}, {KT_KIND_SEQUENCE, 0, 0, 2, 0}, {KT_KIND_SEQUENCE, 0, 0, 8, 0},
    {KT_KIND_NORMAL, 0, 0, 8, 2},   {KT_KIND_NORMAL, 1, 0, 8, 2},   {KT_KIND_NORMAL, 1, 0, 0, 0},
    {KT_KIND_NORMAL, 1, 0, 8, 70},  {KT_KIND_SEQUENCE, 1, 0, 0, 1}, {KT_KIND_SEQUENCE, 1, 0, 4, 1},
    {KT_KIND_WEAK, 0, 0, 8, 1},
};

struct Layout {
  KtFrameLayout frame;
  uint32_t offset;
};
constexpr Layout kLayouts[] = {{{16, 0, 1}, 8}, {{600, 1, 1}, 8}};
constexpr KtPortableSite kSites[] = {{&kLayouts[0].frame}, {&kLayouts[1].frame}};
constexpr KtPortableSite kStart = {};
constexpr KtPortableSite kBarrier = {};

Address immutable_statics[] = {kPair, 77, 1, 1};
Address root_statics[] = {kCell, 78, 1, 1};

template <size_t kCount>
KtRange range_of(Address (&words)[kCount]) {
  return {reinterpret_cast<char*>(words), reinterpret_cast<char*>(words + kCount)};
}

KtProgram describe_program() {
  KtProgram program{};
  program.start = &kStart;
  program.stack_barrier = program.watermark = program.segment_end = &kBarrier;
  program.object_types = kTypes;
  program.object_type_count = std::size(kTypes);
  program.statics[KT_STATICS_IMMUTABLE] = range_of(immutable_statics);
  program.statics[KT_STATICS_ROOTS] = range_of(root_statics);
  program.alignment = 4;
  return program;
}

}  // namespace

const KtProgram kt_program = describe_program();

namespace kiloton::gc::mock {

Address global_slot() { return address_of(&root_statics[2]); }
Address immutable_static() { return address_of(&immutable_statics[1]); }

void push_frame(Address value, FrameSize size) {
  const KtPortableSite& site = kSites[static_cast<int>(size)];
  kt_state.stack_top -= site.layout->size;
  store(Stack::top(), address_of(&site));
  store(top_slot(), value);
}

void pop_frame() {
  kt_state.stack_top += pointer_to<KtPortableSite>(load(Stack::top()))->layout->size;
  if (load(Stack::top()) == address_of(&kBarrier)) kt_cross_stack_barrier();
}

Address top_slot() { return Stack::top() + kWord; }

Address new_object(Address header, uint64_t name) {
  const Shape& shape = heap().layouts.shapes()[header];
  if (kt_state.limit == nullptr || free_young_bytes() < std::max<size_t>(shape.size, KT_HEAP_SLOP)) {
    GC_collect(&kt_state, shape.size, 0);
  }
  const Address object = take_young_bytes(shape.size) + KT_NORMAL_PREFIX;
  set_header(object, header);
  if (shape.plain_bytes != 0) store(object, name);
  for_each_field_slot(object, shape, [](Address slot) { store(slot, kNothing); });
  return object;
}

Address new_sequence(Address header, size_t length) { return GC_sequenceAllocate(&kt_state, 0, length, header); }

void store_with_barrier(Address object, size_t offset, Address value) {
  const Address young_start = address_of(kt_state.young_start);
  const bool was_young = std::rotr(load(object + offset) - young_start, 2) < kt_state.young_quarters;
  if (value >= young_start && is_pointer(value) && object < young_start && !was_young) {
    kt_remember(pointer_to(object + offset));
  }
  store(object + offset, value);
}

void build_list(size_t count) {
  store(top_slot(), kNothing);
  for (size_t name = 0; name < count; ++name) {
    const Address pair = new_object(kPair, name);
    store(pair + kRight, load(top_slot()));
    store(top_slot(), pair);
  }
}

std::vector<uint64_t> names_in_list(Address list) {
  std::vector<uint64_t> names;
  for (; is_pointer(list); list = load(list + kRight)) names.push_back(load(list));
  return names;
}

Session::Session(const Options& options) {
  store(global_slot(), kNothing);
  runtime::initialize_heap(options);
  runtime::prepare_main_thread();
  kt_state.stack_top += kWord;  // the return to `start`
  push_frame(kNothing);
}

Session::~Session() { runtime::release_heap(); }

}  // namespace kiloton::gc::mock
