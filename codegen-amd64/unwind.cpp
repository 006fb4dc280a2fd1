// ML functions promise to keep no register, so two are free to carry an unwinder's place from one of these rules to
// the next: rbx the KtRun that the frames belong to, and r12 the watermark or segment that was met last.
//
// The expressions have no branches and no stack operations, since valgrind warns of those.

#include "codegen-amd64/unwind.h"

#include <fmt/format.h>

#include <cstddef>
#include <vector>

#include "abi/program.h"

namespace kiloton::amd64::unwind {
namespace {

// The numbers are from sections 7.7.1 and 7.24 of DWARF 5, and from the amd64 psABI.
enum Operation : std::uint8_t {
  kDeref = 0x06,
  kMinus = 0x1C,
  kMul = 0x1E,
  kPlus = 0x22,
  kPlusConstant = 0x23,
  kShiftRight = 0x25,
  kEqual = 0x29,
  kNotEqual = 0x2E,
  kLiteral0 = 0x30,
  kRegister0 = 0x70,
};
enum Rule : std::uint8_t { kFrameAddressIs = 0x0F, kRegisterIsAt = 0x10, kRegisterIs = 0x16 };
enum Register : std::uint8_t { kRbx = 3, kRsp = 7, kR12 = 12, kRip = 16 };

constexpr std::size_t kWord = 8;

using Bytes = std::vector<std::uint8_t>;

Bytes join(std::initializer_list<Bytes> parts) {
  Bytes whole;
  for (const Bytes& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

Bytes leb128(std::size_t number) {
  Bytes bytes;
  for (; number >= 0x80; number >>= 7U) bytes.push_back(static_cast<std::uint8_t>(number | 0x80U));
  bytes.push_back(static_cast<std::uint8_t>(number));
  return bytes;
}

Bytes plus(const Bytes& base, std::size_t offset) {
  return offset == 0 ? base : join({base, {kPlusConstant}, leb128(offset)});
}

Bytes number(std::size_t value) { return plus({kLiteral0}, value); }
Bytes contents(Register reg) { return {static_cast<std::uint8_t>(kRegister0 + unsigned{reg}), 0}; }
Bytes apply(Operation operation, const Bytes& left, const Bytes& right) { return join({left, right, {operation}}); }
Bytes minus(const Bytes& base, std::size_t offset) { return apply(kMinus, base, number(offset)); }
Bytes load(const Bytes& base, std::size_t offset = 0) { return join({plus(base, offset), {kDeref}}); }

/// All four operands are evaluated.
Bytes if_equal(const Bytes& left, const Bytes& right, const Bytes& then, const Bytes& otherwise) {
  return apply(kPlus, apply(kMul, apply(kEqual, left, right), then),
               apply(kMul, apply(kNotEqual, left, right), otherwise));
}

std::string directive(const Bytes& rule, const Bytes& expression) {
  return fmt::format("\t.cfi_escape {}\n", fmt::join(join({rule, leb128(expression.size()), expression}), ","));
}

std::string set_register(Register reg, const Bytes& value) { return directive({kRegisterIs, reg}, value); }
std::string return_word_at(const Bytes& address) { return directive({kFrameAddressIs}, plus(address, kWord)); }

/// Goes on in `segment`, or at the return word at `otherwise` if there is none.
std::string enter_segment(const Bytes& segment, const Bytes& otherwise) {
  return return_word_at(if_equal(segment, number(KT_FILLER), otherwise, plus(segment, offsetof(KtSegment, frames)))) +
         set_register(kR12, segment);
}

// Unwind tables can hold no address. This no-op ends in the distance from the return word after it to kt_state.
constexpr std::string_view kNopNamingState = "\tnopl kt_state(%rip)\n";

Bytes state_named_by_nop() {
  return apply(kPlus, contents(kRip), apply(kShiftRight, load(minus(contents(kRip), kWord)), number(32)));
}

Bytes published_frames() { return load(contents(kRbx), offsetof(KtState, stack_top)); }

}  // namespace

std::string at_published_frames() { return return_word_at(published_frames()); }

std::string in_suspending_call(std::int32_t argument_bytes) {
  const Bytes run = plus(contents(kRsp), argument_bytes);
  return enter_segment(load(run, offsetof(KtRun, paused_frames)), published_frames()) + set_register(kRbx, run);
}

std::string before_watermark() {
  const Bytes newest = minus(load(state_named_by_nop(), offsetof(KtState, watermarks_end)), sizeof(KtWatermark));
  const Bytes watermark = if_equal(load(newest, offsetof(KtWatermark, frame)), minus(contents(kRsp), kWord), newest,
                                   minus(contents(kR12), sizeof(KtWatermark)));
  // The word that the watermark stands in for belongs to the next frame, so this one has no size.
  return fmt::format("\t.cfi_def_cfa %rsp, 0\n{}{}{}",
                     directive({kRegisterIsAt, kRip}, plus(watermark, offsetof(KtWatermark, word))),
                     set_register(kR12, watermark), kNopNamingState);
}

std::string before_segment_end() {
  return fmt::format("{}{}\tnop\n", kAtReturnWord,
                     enter_segment(load(contents(kR12), offsetof(KtSegment, older)), contents(kRbx)));
}

std::string before_stack_barrier() {
  const Bytes run = load(state_named_by_nop(), offsetof(KtState, c_stack));
  const Bytes segment = load(state_named_by_nop(), offsetof(KtState, roots.older_frames));
  return fmt::format("{}{}{}{}", kAtReturnWord, enter_segment(segment, run), set_register(kRbx, run), kNopNamingState);
}

}  // namespace kiloton::amd64::unwind
