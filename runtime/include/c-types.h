/* The C types of the structures C_Int, C_Size and the rest. As in ML, a pointer is an unsigned word. */
#ifndef KILOTON_C_TYPES_H
#define KILOTON_C_TYPES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define C_Errno_t(result) result

typedef uint8_t C_Bool_t, C_UChar_t, C_CC_t;
typedef int8_t C_SChar_t;
#ifdef __CHAR_UNSIGNED__
typedef uint8_t C_Char_t;
#else
typedef int8_t C_Char_t;
#endif
typedef int16_t C_Short_t, C_SShort_t;
typedef uint16_t C_UShort_t;
typedef int32_t C_Int_t, C_SInt_t, C_Fd_t, C_Signal_t, C_Sock_t, C_Status_t;
typedef uint32_t C_UInt_t, C_Socklen_t, C_Speed_t, C_TCFlag_t;
typedef int64_t C_Long_t, C_SLong_t, C_LongLong_t, C_SLongLong_t, C_Intmax_t;
typedef uint64_t C_ULong_t, C_ULongLong_t, C_UIntmax_t, C_MPLimb_t, C_NFds_t, C_RLim_t;
typedef float C_Float_t;
typedef double C_Double_t;

typedef intptr_t C_Intptr_t;
typedef uintptr_t C_UIntptr_t, C_Pointer_t, C_String_t, C_StringArray_t, C_DirP_t;
typedef ptrdiff_t C_Ptrdiff_t;
typedef size_t C_Size_t;

typedef clock_t C_Clock_t;
typedef dev_t C_Dev_t;
typedef gid_t C_GId_t;
typedef ino_t C_INo_t;
typedef mode_t C_Mode_t;
typedef nlink_t C_NLink_t;
typedef off_t C_Off_t;
typedef pid_t C_PId_t;
typedef ssize_t C_SSize_t;
typedef suseconds_t C_SUSeconds_t;
typedef time_t C_Time_t;
typedef uid_t C_UId_t;

#endif
