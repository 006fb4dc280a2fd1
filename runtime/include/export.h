/* Visibility of a C symbol, to match the attribute of its _import, _export or _symbol.
 * The guard is MLton's, because a header from -export-header carries its own copy of these macros. */
#ifndef _MLTON_EXPORT_H_
#define _MLTON_EXPORT_H_

#define PRIVATE __attribute__((visibility("hidden")))   /* defined in this module, and seen only here */
#define PUBLIC __attribute__((visibility("default")))   /* defined in this module, and seen by others */
#define EXTERNAL __attribute__((visibility("default"))) /* defined in a shared library */

#endif
