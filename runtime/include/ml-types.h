/* The C types of Standard ML values, under the names that MLton's FFI gives them. Most have a second name that ends
 * in _t. The guard is MLton's, because a header from -export-header carries its own copy of these types. */
#ifndef _MLTON_MLTYPES_H_
#define _MLTON_MLTYPES_H_

#include <stdint.h>

/* The address of an ML object's data. It is good only until ML code next runs. */
typedef unsigned char __attribute__((may_alias)) PointerAux;
typedef PointerAux *Pointer, *Objptr;
#define Ref(contents) Pointer
#define Array(element) Pointer
#define Vector(element) Pointer

typedef Pointer String8, String8_t, String16, String16_t, String32, String32_t, NullString8, NullString8_t;

typedef void* CPointer;
typedef int32_t Bool, Bool_t;
typedef float Real32, Real32_t;
typedef double Real64, Real64_t;

typedef int8_t Int8, Int8_t, WordS8, WordS8_t;
typedef int16_t Int16, Int16_t, WordS16, WordS16_t;
typedef int32_t Int32, Int32_t, WordS32, WordS32_t;
typedef int64_t Int64, Int64_t, WordS64, WordS64_t;

typedef uint8_t Word8, Word8_t, WordU8, WordU8_t, Char8, Char8_t;
typedef uint16_t Word16, Word16_t, WordU16, WordU16_t, Char16, Char16_t;
typedef uint32_t Word32, Word32_t, WordU32, WordU32_t, Char32, Char32_t;
typedef uint64_t Word64, Word64_t, WordU64, WordU64_t;

#endif
