// The memory of one call: its arguments, its result and its scratch, one after another.

#include "common.h"

enum { PAGE_BYTES = 65536, ALIGNMENT = 64 };

extern u8 __heap_base; // The linker puts it after the stack.
static u32 used;

/** Frees all that the last call reserved. */
EXPORT void release(void) {
  used = (u32)&__heap_base;
}

EXPORT void *reserve(u32 bytes) {
  u32 start = (used + ALIGNMENT - 1) & -ALIGNMENT;
  used = start + bytes;
  i32 missing = used / PAGE_BYTES + 1 - __builtin_wasm_memory_size(0);
  if (missing > 0 && __builtin_wasm_memory_grow(0, missing) == -1u) __builtin_trap();
  return (void *)start;
}
