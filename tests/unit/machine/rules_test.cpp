// Each row breaks one rule of a valid dump.

#include <gmock/gmock.h>

#include "tests/unit/machine/support.h"

namespace kiloton::machine {
namespace {

struct Breach {
  const char* name;
  const char* from;
  const char* to;
  const char* message;
};

// clang-format off
constexpr Breach kBreaches[] = {
    // Tables.
    {"SourceSeqWithoutMaps", "size = 48, sourceSeqIndex = None", "size = 48, sourceSeqIndex = Some 0", "no source sequence 0"},
    {"SourceMapsOutOfRange", "ObjectTypes:", "SourceMaps: {sourceNames = (<unknown>, <gc>), sourceSeqs = (({sourceIndex = 0}), ({sourceIndex = 2})), sources = ({sourceNameIndex = 0, successorSourceSeqIndex = 0}, {sourceNameIndex = 1, successorSourceSeqIndex = 0})} ObjectTypes:", "refer to source 2, but have only 2"},
    {"ProfiledCallWithoutFrame", "ObjectTypes:", "SourceMaps: {sourceNames = (<unknown>, <gc>), sourceSeqs = ((), ()), sources = ({sourceNameIndex = 0, successorSourceSeqIndex = 0}, {sourceNameIndex = 1, successorSourceSeqIndex = 0})} ObjectTypes:", "Posix_ProcEnv_getpid needs a frame"},
    {"OffsetsIndex", "frameOffsets = ({index = 0", "frameOffsets = ({index = 1", "expected index 0, found 1"},
    {"FrameIndex", "index = 4, kind", "index = 5, kind", "expected index 4, found 5"},
    {"OffsetsCopy", "offsets = ()}, index = 4", "offsets = (0)}, index = 4", "differ from entry 0 of frameOffsets"},
    {"FrameCopy", "size = 32, sourceSeqIndex = None}}, live", "size = 40, sourceSeqIndex = None}}, live", "differs from entry 3 of frameInfos"},
    {"OffsetPastMaximum", "offsets = (8)", "offsets = (64)", "offset 64 is past the largest frame"},
    {"FrameUnaligned", "size = 8,", "size = 12,", "a multiple of 8, found 12"},
    {"FramePastMaximum", "size = 8,", "size = 72,", "at most 64 bytes, found 72"},
    {"FieldWidth", "(Word16 mut, Word16 mut)", "(Word16 mut, Word16 mut, Word5)", "a field cannot have type w5"},
    {"FieldUnaligned", "staticHeapI:", "opt_13 = Normal {components = (Word8, Word16, Word8, Word32), hasIdentity = false} staticHeapI:", "opt_13 at offset 1 is not aligned"},
    {"WordAfterPointer", "staticHeapI:", "opt_13 = Normal {components = (Objptr (opt_9), Word64), hasIdentity = false} staticHeapI:", "must come last"},
    {"ObjectSize", "staticHeapI:", "opt_13 = Normal {components = (Word32), hasIdentity = false} staticHeapI:", "a multiple of 8 bytes, found 4"},
    {"ElementSize", "staticHeapI:", "opt_13 = Sequence {components = (Word32, Word8), hasIdentity = false} staticHeapI:", "a multiple of 4 bytes, found 5"},
    {"WeakTarget", "Weak Some Objptr (opt_9)", "Weak Some Word64", "expected a pointer for the target of a weak, found w64"},
    {"FixedType", "opt_7 = Sequence {components = (Word16)", "opt_7 = Sequence {components = (Word32)", "must be the runtime's Word16Vector"},
    {"UndefinedObjectType", "Weak Some Objptr (opt_9)", "Weak Some Objptr (opt_13)", "opt_13 is not defined"},
    {"StaticOverlap", "{offset = 4, src = 0x2:w8}", "{offset = 0, src = 0x2:w32}", "overlaps or precedes"},
    {"StaticFieldType", "src = 0x7:w32", "src = 0.7E1:r32", "expected w32 for the field of opt_9 at offset 0, found r32"},
    {"StaticOutsideElement", "{offset = 2, src", "{offset = 4, src", "outside its element"},
    {"StaticCast", "Cast (0x1:w64,", "Cast (0x1:w32,", "a cast cannot change the width"},
    {"StaticNotConstant", "src = 0x7:w32", "src = TW32(0): Word32", "expected a constant, found w0"},
    {"StaticKind", "tycon = opt_4}", "tycon = opt_9}", "opt_9 is not a type of this kind of object"},
    {"StaticHeap", "(Word32, [", "(Word32 mut, [", "cannot be in this static heap"},
    {"ReferenceOffset", "HI(2, 80)", "HI(2, 88)", "offset, 80, found 88"},
    {"ReferenceIndex", "HI(2, 80)", "HI(3, 80)", "only 3 objects"},
    {"ReferenceType", "HI(2, 80): Objptr (opt_4)", "HI(2, 80): Objptr (opt_8)", "for static object I2"},
    {"GlobalValue", "GP(0): Objptr (opt_12)", "Cast (GP(0): Objptr (opt_9), Objptr (opt_12))", "expected opt_9 for the first value of a global, found opt_12"},
    {"GlobalUnprinted", "XR64 (HI(2, 80): Objptr (opt_4), 0x0:w64, 8, 0)", "GR64(3)", "the value of the real global 3"},
    {"LabelTwice", "throw_0: {", "give_0: {", "give_0 is already defined, on line"},
    {"LabelUndefined", "Goto build_0", "Goto other_0", "other_0 is not defined"},
    {"MainNotFunction", "main = main_0", "main = leave_0", "is not a function"},
    {"MainWithParameters", "main = main_0", "main = ++_0", "expected 0 parameters for the main function, found 2"},
    // Operands.
    {"TemporaryUndefined", "extdToWord32 (TW16(0)", "extdToWord32 (TW16(1)", "h1 may be read before it is defined"},
    {"SlotNotLive", "give_0: {kind = Jump, live = (SW32(0): Word32)", "give_0: {kind = Jump, live = ()", "$0 is not defined in block give_0"},
    {"SlotOverwritten", "  SP(56):", "  SW32(12): Word32 = 0x0:w32 SP(56):", "$8 is read after $12 has overwritten part of it"},
    {"SlotType", "= SP(8): Objptr (opt_12)\n", "= Cast (SP(8): Objptr (opt_9), Objptr (opt_12))\n", "expected opt_9 for $8, found opt_12"},
    {"SlotPastMaximum", "TR64(0)", "SR64(64)", "ends past the largest frame"},
    {"LabelSlot", "SQ(24)", "SQ(32)", "to end its frame, at 32, found 40"},
    {"LabelKind", "SQ(24): Label catch_0 = catch_0", "SQ(24): Label give_0 = give_0", "give_0 is not a handler of this function"},
    {"Class", "TW8(0): Word8", "TW16(0): Word8", "a type of class W16"},
    {"CastWidth", ", Bits64)", ", Bits32)", "a cast cannot change the width"},
    {"HeaderType", "OW8 (SP(32): Objptr (opt_9), 4)", "OW8 (SP(32): Objptr (opt_9), ~8)", "expected w64 for a header or a length, found w8"},
    {"LengthOfNormal", "OW8 (SP(32): Objptr (opt_9), 4)", "OW8 (SP(32): Objptr (opt_9), ~16)", "one type of sequence"},
    {"FieldOfSum", "OW8 (SP(32): Objptr (opt_9), 4)", "OW8 (SP(32): Objptr (opt_12, opt_9), 4)", "one type of object"},
    {"FieldOfWord", "OW8 (SP(32): Objptr (opt_9), 4)", "OW8 (SW64(16): Word64, 4)", "expected a pointer for $16"},
    {"FieldPastEnd", "OW8 (SP(32): Objptr (opt_9), 4)", "OW8 (SP(32): Objptr (opt_9), 16)", "opt_9 has no field at offset 16"},
    {"PartOfField", "OW8 (SP(32): Objptr (opt_9), 4)", "OW8 (SP(32): Objptr (opt_9), 5)", "expected [w8, w5, bits19] for the field of opt_9 at offset 4, found w8"},
    {"StateOffset", "<GCState>, 936", "<GCState>, 944", "no field at offset 944"},
    {"IndexType", "0x0:w64, 4, 2)", "0x0:w32, 4, 2)", "expected w64 for an index, found w32"},
    {"Scale", "0x0:w64, 4, 2)", "0x0:w64, 2, 2)", "expected a scale of 4, found 2"},
    {"ElementField", "0x0:w64, 4, 2)", "0x0:w64, 4, 1)", "for the field of opt_10 at offset 0"},
    {"CScale", "TW64(0): Word64, 1, 0)", "TW64(0): Word64, 2, 0)", "expected a scale of 1, found 2"},
    {"COffset", "TW64(0): Word64, 1, 0)", "TW64(0): Word64, 1, 8)", "no offset after the index"},
    {"PackedWordScale", "XW16 (HM(0, 24): Objptr (opt_10), 0x0:w64, 4, 2)", "XW16 (HI(0, 24): Objptr (opt_5), 0x0:w64, 1, 0)", "expected a scale of 2, found 1"},
    // Statements and kinds.
    {"MoveType", "TR64(0): Real64 =", "TW64(0): Word64 =", "expected w64 for the value assigned, found r64"},
    {"MoveToConstant", "TW8(0): Word8 =", "0x0:w8 =", "cannot be assigned to"},
    {"StoreToImmutable", "TW8(0): Word8 =", "OW8 (SP(32): Objptr (opt_9), 4): Word8 =", "is not mutable"},
    {"PrimitiveName", "Word32_add", "Word32_plus", "found `Word32_plus`"},
    {"PrimitiveArity", "(TW16(0): Word16)", "(TW16(0): Word16, TW16(0): Word16)", "expected 1 argument for WordU16_extdToWord32, found 2"},
    {"PrimitiveArgument", "WordU16_extdToWord32", "WordU8_extdToWord32", "expected w8 for argument 1 of WordU8_extdToWord32, found w16"},
    {"PrimitiveResult", "WordU16_extdToWord32", "WordU16_extdToWord64", "expected w64 for the result"},
    {"HeaderOfOtherSize", "= 0x13:w64", "= 0x19:w64", "to move by 16 bytes for opt_12, found 24"},
    {"HeaderOfNoType", "= 0x13:w64", "= 0x12:w64", "belongs to no object type"},
    {"PointerUnset", "OP (TP(0): Objptr (opt_9), 8)", "TP(1)", "expected 1 pointer for the new opt_9, found 0"},
    {"FrontierElsewhere", "CPointer_lt (OVQ", "CPointer_equal (OVQ", "may appear only in MLton's forms"},
    {"LiveOverlap", "live = (SP(8): Objptr (opt_12), SW64(16): Word64), raises", "live = (SP(8): Objptr (opt_12), SW64(16): Word64, SW64(16): Word64), raises", "$16 is listed twice"},
    {"FrameKind", "index = 3, kind = HANDLER_FRAME", "index = 3, kind = CONT_FRAME", "another kind of block"},
    {"TemporaryAcrossCall", "live = (SP(8): Objptr (opt_12), SW64(16): Word64), raises", "live = (SP(8): Objptr (opt_12), SW64(16): Word64, TW16(0): Word16), raises", "h0 is live across a call, but is not in its frame"},
    {"FrameOffsets", "offsets = (8)", "offsets = (8, 16)", "live pointers, at (8), found (8, 16)"},
    {"CResult", "dst = Some TW32(1): Word32", "dst = Some TR32(1): Real32", "expected r32 for the result of the C call, found w32"},
    // Transfers.
    {"GotoKind", "Goto build_0", "Goto collected_0", "expected a plain block, but collected_0 is a return from C"},
    {"GotoLive", "live = (TW32(1): Word32)", "live = (TW32(1): Word32, TW32(2): Word32)", "w2 is not defined in block after_0"},
    {"GotoRaises", "live = (TW32(1): Word32), raises = None", "live = (TW32(1): Word32), raises = Some ()", "leave_0 may raise"},
    {"GotoReturns", "live = (TW32(1): Word32), raises = None, returns = None", "live = (TW32(1): Word32), raises = None, returns = Some ()", "leave_0 may return"},
    {"GotoOtherFunction", "Goto build_0", "Goto leave_0", "share a block"},
    {"CaseOrder", "(0x6:w32, give_0)", "(0x4:w32, give_0)", "out of order"},
    {"CaseRepeated", "(0x6:w32, give_0)", "(0x5:w32, give_0)", "is repeated"},
    {"CaseWidth", "(0x6:w32, give_0)", "(0x6:w8, give_0)", "a constant of 32 bits for a case"},
    {"SwitchOnPointer", "test = SW32(0): Word32", "test = TP(0): Objptr (opt_9)", "expected a word for the test of a switch"},
    {"SwitchToNowhere", "Goto build_0", "switch {test = 0x0:w8, default = None, expect = None, cases = ()}", "a case or a default"},
    {"CallTarget", "label = ++_0", "label = give_0", "expected a function, but give_0 is a plain block"},
    {"CallLive", "live = (SP(8): Objptr (opt_12), SW64(16): Word64, SW32(48)", "live = (SW8(0): Word8, SP(8): Objptr (opt_12), SW64(16): Word64, SW32(48)", "$0 may be read before it is defined"},
    {"CallArity", ", SP(56): Objptr (opt_12)), return", "), return", "expected 2 arguments for ++_0, found 1"},
    {"CallArgumentPlace", "SW32(48): Word32, SP(56)", "SW32(52): Word32, SP(56)", "in the slot at 48"},
    {"CallArgumentType", "SP(56): Objptr (opt_12)", "SP(56): Objptr (opt_12, opt_9)", "expected opt_12 for argument 2 of ++_0"},
    {"ContKind", "return = after_0", "return = catch_0", "expected a continuation, but catch_0 is a handler"},
    {"ContSize", "CONT_FRAME, size = 48", "CONT_FRAME, size = 40", "in the slot at 40"},
    {"ContResult", "args = (SW32(48): Word32)", "args = (SR32(48): Real32)", "expected r32 for result 1 of ++_0, found w32"},
    {"HandlerKind", "handler = Some catch_0", "handler = Some after_0", "expected a handler, but after_0 is a continuation"},
    {"HandlerLive", "live = (SW64(16): Word64), raises", "live = (SW64(16): Word64, TW16(0): Word16), raises", "live in handler catch_0 but not in continuation after_0"},
    {"RaisePassesOn", "handler = Some catch_0", "handler = None", "++_0 may raise, but this function is declared not to"},
    {"RaisedType", "OP (TQ(1): CPointer, 0): Objptr (opt_9)", "OP (TQ(1): CPointer, 0): Objptr (opt_12, opt_9)", "for a value raised to the handler"},
    {"ReturnUndeclared", "give_0: {kind = Jump, live = (SW32(0): Word32), raises = Some (), returns = Some (SW32(0): Word32)", "give_0: {kind = Jump, live = (SW32(0): Word32), raises = Some (), returns = None", "declared not to return"},
    {"RaiseUndeclared", "live = (TP(0): Objptr (opt_9)), raises = Some ()", "live = (TP(0): Objptr (opt_9)), raises = None", "declared not to raise"},
    {"ReturnsTo", "[after_0]", "[leave_0]", "expected a continuation, but leave_0"},
    {"RaisesTo", "[catch_0]", "[after_0]", "expected a handler, but after_0"},
    {"ReturnsToComplete", "[after_0]", "[]", "expected returnsTo to list after_0"},
    {"RaisesToComplete", "[catch_0]", "[]", "expected raisesTo to list catch_0"},
    {"ComparisonCovered", "((0x0:w32, build_0), (0x1:w32, collect_0))", "((0x0:w32, build_0), (0x2:w32, collect_0))", "no case for 1, which a comparison may give"},
    {"ConstantCovered", "test = SW32(0): Word32, default = Some throw_0", "test = 0x7:w32, default = None", "no default, and no case for 7"},
    {"TagCovered", "switch {test = SW32(0): Word32, default = Some throw_0, expect = None, cases = ((0x5:w32, give_0), (0x6:w32, give_0))}", "TW64(1): Word64 = WordU64_rshift (OW64 (Cast (TP(0): Objptr (opt_9), Objptr (opt_12, opt_9)), ~8): Word64, 0x1:w32) switch {test = TW64(1): Word64, default = None, expect = None, cases = ((0x9:w64, give_0))}", "no default, and no case for opt_12"},
    {"HeapCheckReversed", "((0x0:w32, build_0), (0x1:w32, collect_0))", "((0x0:w32, collect_0), (0x1:w32, build_0))", "expected room for 24 bytes, but the heap checks leave only 0"},
    {"CollectionEnsuresNothing", "ensuresBytesFree = Some 1", "ensuresBytesFree = None", "the heap checks leave only 0"},
    {"CArgument", "(<GCState>, TW32(1): Word32)", "(<GCState>, 0x0:w8)", "expected w32 for argument 2 of MLton_halt, found w8"},
    {"CPrototype", "(CPointer, Int32)", "(CPointer, Real32)", "the C prototype does not fit argument 2"},
    {"CReturnKind", "return = known_0", "return = leave_0", "expected a return from C"},
    {"CReturnTarget", "getpid}}, live", "getppid}}, live", "the return from another C function"},
    {"CReturnSize", "size = Some 24", "size = Some 16", "which is 24 bytes, found 16 bytes"},
    {"CName", "MLton_halt", "MLton;halt", "cannot be the name of a C symbol"},
    {"RuntimeSignature", "MLton_halt", "GC_sequenceCopy", "not described as the runtime defines it"},
    {"SwitchesFrom", "maySwitchThreadsFrom = false", "maySwitchThreadsFrom = true", "maySwitchThreadsFrom needs maySwitchThreadsTo"},
    {"SwitchesTo", "mayGC = true, maySwitchThreadsFrom = false, maySwitchThreadsTo = false", "mayGC = false, maySwitchThreadsFrom = false, maySwitchThreadsTo = true", "maySwitchThreadsTo needs mayGC"},
    {"SwitchesWithResult", "kind = Impure", "kind = Runtime {bytesNeeded = None, ensuresBytesFree = None, mayGC = true, maySwitchThreadsFrom = false, maySwitchThreadsTo = true, modifiesFrontier = true, readsStackTop = true, writesStackTop = true}", "can have no result"},
    {"CollectsWithoutFrame", "kind = Impure", "kind = Runtime {bytesNeeded = None, ensuresBytesFree = None, mayGC = true, maySwitchThreadsFrom = false, maySwitchThreadsTo = false, modifiesFrontier = true, readsStackTop = true, writesStackTop = true}", "needs a frame"},
    {"Ensures", "Some 1, mayGC = true", "Some 1, mayGC = false", "ensuresBytesFree needs mayGC"},
    {"EnsuresPosition", "ensuresBytesFree = Some 1", "ensuresBytesFree = Some 3", "argument 3 of the C function"},
    {"Collects", "modifiesFrontier = true", "modifiesFrontier = false", "mayGC needs modifiesFrontier"},
    {"WritesStackTop", "mayGC = true, maySwitchThreadsFrom = false, maySwitchThreadsTo = false, modifiesFrontier = true, readsStackTop = true", "mayGC = false, maySwitchThreadsFrom = false, maySwitchThreadsTo = false, modifiesFrontier = true, readsStackTop = false", "writesStackTop needs readsStackTop"},
};
// clang-format on

class Rule : public testing::TestWithParam<Breach> {};

TEST_P(Rule, IsEnforced) {
  EXPECT_THAT(dump_error(replaced(sample_dump(), GetParam().from, GetParam().to)),
              testing::HasSubstr(GetParam().message));
}

INSTANTIATE_TEST_SUITE_P(, Rule, testing::ValuesIn(kBreaches), [](const auto& info) { return info.param.name; });

TEST(Rules, AcceptTheSample) { EXPECT_EQ(dump_error(sample_dump()), "no error"); }

TEST(Rules, BoundEveryFrame) {
  const std::string roomy = replaced(sample_dump(), "maxFrameSize = 64", "maxFrameSize = 100000");
  EXPECT_THAT(dump_error(replaced(roomy, "size = 8,", "size = 65544,")), testing::HasSubstr("at most 65536 bytes"));
}

TEST(Rules, WantAHandlersFrameBelowTheCalls) {
  std::string text = replaced(sample_dump(), "HANDLER_FRAME, size = 32", "HANDLER_FRAME, size = 48");
  text = replaced(replaced(text, "SP(32)", "SP(48)"), "SQ(24)", "SQ(40)");
  EXPECT_THAT(dump_error(text), testing::HasSubstr("is not smaller than that of the call"));
}

TEST(Rules, WantACallsSizeToBeItsContinuations) {
  std::string text = replaced(sample_dump(), "CONT_FRAME, size = 48", "CONT_FRAME, size = 56");
  text = replaced(text, "args = (SW32(48)", "args = (SW32(56)");
  EXPECT_THAT(dump_error(text), testing::HasSubstr("which is 56 bytes, found 48 bytes"));
}

TEST(Rules, FollowArrivalsThroughTailCalls) {
  const std::string passed_on =
      replaced(sample_dump(), "Return {returnsTo = [after_0]}",
               "Call {label = last_0, live = (SW32(0): Word32), return = None} last_0: {kind = Func {frameInfo = "
               "{frameOffsets = {index = 0, offsets = ()}, index = 0, kind = FUNC_FRAME, size = 0, sourceSeqIndex = "
               "None}}, live = (SW32(0): Word32), raises = None, returns = Some (SW32(0): Word32)} "
               "Return {returnsTo = [after_0]}");
  EXPECT_EQ(dump_error(passed_on), "no error");
  EXPECT_THAT(dump_error(replaced(passed_on, "[after_0]", "[]")),
              testing::HasSubstr("to list after_0, where this may arrive (in function last_0"));
}

std::string error_after_heap_check(const std::string& amount, const std::string& code) {
  return mir_error(
      "import GC_collect(cptr, w64, signed w32) reentrant ensures 1\n"
      "import IntInf_neg(cptr, Word64Vector, w64) -> Word64Vector modifies_frontier needs 2\n"
      "object Box(w64)\nfunc main() {\nreturn\n}\nfunc f(n: w64, big: Word64Vector) {\n"
      "free = CPointer_diff(state.limit_plus_slop, state.frontier)\nfull = WordU64_lt(free, " +
      amount + ")\nif full then collect else build\ncollect:\nccall GC_collect(state, " + amount + ", 0)\nbuild:\n" +
      code + "\n}");
}

TEST(Rules, AddUpWhatAHeapCheckCovers) {
  const std::string two = "a = new Box(1)\ngoto next\nnext:\nb = new Box(2)\nreturn";
  EXPECT_EQ(error_after_heap_check("32", two), "no error");
  EXPECT_THAT(error_after_heap_check("24", two),
              testing::HasSubstr("room for 16 bytes, but the heap checks leave only 8"));
}

TEST(Rules, WantAHeapCheckAfterACallAndInALoop) {
  EXPECT_THAT(error_after_heap_check("32", "call main()\na = new Box(1)\nreturn"), testing::HasSubstr("leave only 0"));
  EXPECT_THAT(error_after_heap_check("32", "a = new Box(1)\ngoto build"), testing::HasSubstr("leave only 0"));
}

TEST(Rules, NameTheBlockThatWasWrittenInAnErrorAfterCalls) {
  EXPECT_THAT(error_after_heap_check("32", "ccall GC_collect(state, 0, 0)\ncall main()\na = new Box(1)\nreturn"),
              testing::HasSubstr("(in function f, block build)"));
}

TEST(Rules, WantAComputedCheckForAComputedSize) {
  const std::string negate = "r = ccall IntInf_neg(state, big, n)\nreturn";
  EXPECT_EQ(error_after_heap_check("n", negate), "no error");
  EXPECT_THAT(error_after_heap_check("4096", negate), testing::HasSubstr("a heap check of a computed size"));
}

TEST(Rules, NameThePlaceAndBothTypes) {
  EXPECT_EQ(dump_error(replaced(sample_dump(), "WordU16_extd", "WordU8_extd")),
            "in.machine:34:3: error: expected w8 for argument 1 of WordU8_extdToWord32, found w16 "
            "(in function main_0, block main_0)\n"
            "  SW32(48): Word32 = WordU8_extdToWord32 (TW16(0): Word16)\n"
            "  ^");
}

}  // namespace
}  // namespace kiloton::machine
