// WebAssembly rounds a product before it is added.
#pragma OPENCL FP_CONTRACT OFF

#define F as_float4
#define S as_int4
#define U as_uint4
#define INLINE __attribute__((always_inline)) static inline

// All that is a work-item's own.
typedef struct {
  uint4 state[(STATE_BYTES + 15) / 16];
  uint has_trapped;
  GLOBALS
} Lane;

// An access names its address space by one of these constants, so all but EITHER's test is compiled away.
enum { SHARED, PRIVATE, EITHER };
#define PLACE global uchar *heap, Lane *lane, int space, uint address, uint offset
#define IS_PRIVATE (space == PRIVATE || (space == EITHER && address + offset - STATE_ADDRESS < STATE_BYTES))
#define IN_STATE ((private uchar *)lane->state + as_int(address - STATE_ADDRESS) + offset)
#define IN_HEAP (heap + address + offset)

// Processors forgive these, and GPUs do not. Tests define CHECK_ACCESSES, to find them in whole renders on PoCL.
#ifdef CHECK_ACCESSES
#define CHECK(bytes) \
  lane->has_trapped |= (address + offset) % bytes || IS_PRIVATE != (address + offset - STATE_ADDRESS < STATE_BYTES)
#else
#define CHECK(bytes)
#endif

// The same bytes are read as several types.
#define ACCESSORS(bytes, type) \
  typedef type __attribute__((may_alias)) bits##bytes; \
  INLINE type load##bytes(PLACE) { \
    CHECK(bytes); \
    if (IS_PRIVATE) return *(private bits##bytes *)IN_STATE; \
    return *(global bits##bytes *)IN_HEAP; \
  } \
  INLINE void store##bytes(PLACE, type value) { \
    CHECK(bytes); \
    if (IS_PRIVATE) *(private bits##bytes *)IN_STATE = value; \
    else *(global bits##bytes *)IN_HEAP = value; \
  }
ACCESSORS(1, uchar)
ACCESSORS(2, ushort)
ACCESSORS(4, uint)
ACCESSORS(8, uint2)
ACCESSORS(16, uint4)

// For addresses that are only multiples of 4.
#define AT(more) heap, lane, space, address, offset + (more)
INLINE uint2 load8_by_words(PLACE) { return (uint2)(load4(AT(0)), load4(AT(4))); }
INLINE uint4 load16_by_words(PLACE) { return (uint4)(load8_by_words(AT(0)), load8_by_words(AT(8))); }
INLINE void store8_by_words(PLACE, uint2 value) { store4(AT(0), value.x); store4(AT(4), value.y); }
INLINE void store16_by_words(PLACE, uint4 value) { store8_by_words(AT(0), value.lo); store8_by_words(AT(8), value.hi); }

INLINE void wasm_fill(PLACE, uint byte, uint bytes) {
  if ((address | bytes) & 15) for (uint i = 0; i < bytes; i++) store1(AT(i), (uchar)byte);
  else for (uint i = 0; i < bytes; i += 16) store16(AT(i), U((uchar16)((uchar)byte)));
}

// The two ranges may overlap, so it goes backwards if the target is the later.
INLINE void wasm_copy(PLACE, int from_space, uint from, uint bytes) {
  const uint step = (address | from | bytes) & 15 ? 1 : 16;
  for (uint done = 0; done < bytes; done += step) {
    const uint i = address > from ? bytes - step - done : done;
    if (step == 1) store1(AT(i), load1(heap, lane, from_space, from, i));
    else store16(AT(i), load16(heap, lane, from_space, from, i));
  }
}

// Unlike fmin, it keeps a NaN, and takes -0 to be less than 0.
INLINE float wasm_min(float a, float b) {
  if (a == b) return as_float(as_uint(a) | as_uint(b));
  return a < b ? a : b < a ? b : a + b;
}

INLINE uint wasm_bitmask4(uint4 lanes) {
  const uint4 bits = lanes >> 31;
  return bits.x | bits.y << 1 | bits.z << 2 | bits.w << 3;
}

// The product gathers the top bits of a lane's four bytes.
INLINE uint wasm_bitmask16(uint4 lanes) {
  const uint4 bits = ((lanes & 0x80808080u) * 0x00204081u) >> 28;
  return bits.x | bits.y << 4 | bits.z << 8 | bits.w << 12;
}
