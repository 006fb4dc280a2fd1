#include "platform.h"

PRIVATE Int32 from_c = 41;
extern PRIVATE Real64 from_ml;

PRIVATE Real64 read_from_ml(void) { return from_ml; }

/* More of each class than any calling convention has registers for. Each argument gets a weight of its own. */
PRIVATE Real64 weigh(Int8 a, Real32 b, Int16 c, Real64 d, Int32 e, Real32 f, Int64 g, Real64 h, Word8 i, Real32 j,
                     Word16 k, Real64 l, Word32 m, Real32 n, Word64 o, Real64 p, Int8 q, Real32 r, Int16 s, Real64 t) {
  const Real64 values[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t};
  Real64 sum = 0;
  for (int index = 0; index < 20; ++index) sum += (index + 1) * values[index];
  return sum;
}

PRIVATE void reverse(Array(Int16) array, Ref(C_Size_t) length) {
  Int16* elements = (Int16*)array;
  const uintmax_t count = GC_getSequenceLength(array);
  for (uintmax_t low = 0; low < count / 2; ++low) {
    const Int16 kept = elements[low];
    elements[low] = elements[count - 1 - low];
    elements[count - 1 - low] = kept;
  }
  *(C_Size_t*)length = count;
}

PRIVATE Bool is_negative(Real32 value) { return value < 0 ? TRUE : FALSE; }

PRIVATE CPointer choose(Bool up) { return up ? (CPointer)ceil : (CPointer)floor; }

PRIVATE void fail_with(C_Int_t error) { errno = error; }

/* Uses far more stack than any ML frame. */
PRIVATE Int32 use_stack(Int32 depth) {
  volatile char block[4096];
  block[0] = 1;
  return depth == 0 ? 0 : use_stack(depth - 1) + block[0];
}
