/* The helpers for allocations, atomic updates and unranked buffers, and for `_mlir_ciface_`. */
#include "emit/c/runtime.h"
#include "ir/limits.h"
#include "ir/placement.h"

static_assert(MAX_RANK == 32 && BUFFER_ALIGNMENT == 64, "the helpers spell these numbers out");

const Helper memory_helpers[] = {
    {"ploopt_fail", "static _Noreturn void ploopt_fail(const char *message) {\n"
                    "    fprintf(stderr, \"%s\\n\", message);\n"
                    "    abort();\n"
                    "}"},
    {"ploopt_times", "/* Saturates, so that too large a buffer fails to be allocated. */\n"
                     "static inline uint64_t ploopt_times(uint64_t a, uint64_t b) {\n"
                     "    return (a | b) >> 32 && b && a > UINT64_MAX / b ? UINT64_MAX : a * b;\n"
                     "}"},
    {"ploopt_allocate",
     "static inline void *ploopt_allocate(uint64_t bytes, size_t alignment) {\n"
     "    void *memory = NULL;\n"
     "    if (bytes <= PTRDIFF_MAX - alignment)\n"
     "        memory = aligned_alloc(alignment, ((size_t)bytes / alignment + 1) * alignment);\n"
     "    if (!memory)\n"
     "        ploopt_fail(\"out of memory\");\n"
     "    return memory;\n"
     "}"},
    {"ploopt_scratch", "/* Memory that the iterations of a loop use in turn. */\n"
                       "typedef struct {\n"
                       "    void *memory;\n"
                       "    uint64_t bytes;\n"
                       "} ploopt_scratch;"},
    {"ploopt_reuse",
     "static inline void *ploopt_reuse(ploopt_scratch *scratch, uint64_t bytes, size_t alignment) "
     "{\n"
     "    if (!scratch->memory || bytes > scratch->bytes) {\n"
     "        free(scratch->memory);\n"
     "        scratch->memory = ploopt_allocate(bytes, alignment);\n"
     "        scratch->bytes = bytes;\n"
     "    }\n"
     "    return scratch->memory;\n"
     "}"},
    {"ploopt_push",
     "/* Adds a buffer to a list whose links stand before the buffers. */\n"
     "static inline void *ploopt_push(void **frame, uint64_t bytes, size_t alignment) {\n"
     "    void **link = ploopt_allocate(bytes >> 63 ? bytes : bytes + alignment, alignment);\n"
     "    *link = *frame;\n"
     "    *frame = link;\n"
     "    return (char *)link + alignment;\n"
     "}"},
    {"ploopt_pop_all", "static inline void ploopt_pop_all(void *frame) {\n"
                       "    while (frame) {\n"
                       "        void *next = *(void **)frame;\n"
                       "        free(frame);\n"
                       "        frame = next;\n"
                       "    }\n"
                       "}"},
    {"ploopt_load_$N", "static inline $T ploopt_load_$N(const void *place) {\n"
                       "    $T value;\n"
                       "    memcpy(&value, place, sizeof value);\n"
                       "    return value;\n"
                       "}"},
    {"ploopt_store_$N", "static inline void ploopt_store_$N(void *place, $T value) {\n"
                        "    memcpy(place, &value, sizeof value);\n"
                        "}"},
    {"PLOOPT_TEN",
     "#define PLOOPT_TEN(...)                                                     \\\n"
     "    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__,        \\\n"
     "    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__"},
    {"ploopt_little_endian",
     "/* Large constants are written as strings of their bytes. */\n"
     "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
     "#error \"these constants are for a little-endian machine\"\n"
     "#endif\n"
     "#ifdef __clang__ /* a row has no room for its NUL */\n"
     "#pragma clang diagnostic ignored \"-Wunknown-warning-option\"\n"
     "#pragma clang diagnostic ignored \"-Wunterminated-string-initialization\"\n"
     "#elif __GNUC__ >= 15\n"
     "#pragma GCC diagnostic ignored \"-Wunterminated-string-initialization\"\n"
     "#endif\n"
     "typedef unsigned char ploopt_little_endian;"},
    {"PLOOPT_NOINLINE", "#ifdef __GNUC__\n"
                        "#define PLOOPT_NOINLINE __attribute__((noinline))\n"
                        "#else\n"
                        "#define PLOOPT_NOINLINE\n"
                        "#endif"},
    {"PLOOPT_THREADS", "#ifdef _OPENMP\n"
                       "int omp_get_max_threads(void);\n"
                       "#define PLOOPT_THREADS omp_get_max_threads()\n"
                       "#else\n"
                       "#define PLOOPT_THREADS 1\n"
                       "#endif"},
    {"PLOOPT_THREAD", "#ifdef _OPENMP\n"
                      "int omp_get_thread_num(void);\n"
                      "#define PLOOPT_THREAD (size_t)omp_get_thread_num()\n"
                      "#else\n"
                      "#define PLOOPT_THREAD (size_t)0\n"
                      "#endif"},
    {"ploopt_allocate_workspace",
     "/* malloc gives the same block again at the next call, which aligned_alloc often does not. "
     "*/\n"
     "static inline void *ploopt_allocate_workspace(uint64_t bytes) {\n"
     "    void *memory = bytes <= PTRDIFF_MAX ? malloc((size_t)bytes) : NULL;\n"
     "    if (!memory)\n"
     "        ploopt_fail(\"out of memory\");\n"
     "    return memory;\n"
     "}"},
    {"ploopt_place",
     "/* A buffer of another type may have lain there, whose accesses must not move past this "
     "point. */\n"
     "static inline void *ploopt_place(void *workspace, size_t offset) {\n"
     "    void *place = (char *)workspace + (0 - (uintptr_t)workspace) % 64 + offset;\n"
     "#ifdef __GNUC__\n"
     "    __asm__ volatile(\"\" : : \"r\"(place) : \"memory\");\n"
     "    place = __builtin_assume_aligned(place, 64);\n"
     "#endif\n"
     "    return place;\n"
     "}"},
    {"PLOOPT_ATOMICS", "#ifndef __GNUC__\n"
                       "#include <stdatomic.h>\n"
                       "#endif"},
    {"ploopt_atomic_load_$N", "/* See PLOOPT_ATOMICS. */\n"
                              "static inline $T ploopt_atomic_load_$N($T *place) {\n"
                              "#ifdef __GNUC__\n"
                              "    $T value;\n"
                              "    __atomic_load(place, &value, __ATOMIC_RELAXED);\n"
                              "    return value;\n"
                              "#else\n"
                              "    return atomic_load((_Atomic $T *)place);\n"
                              "#endif\n"
                              "}"},
    {"ploopt_compare_exchange_$N",
     "static inline bool ploopt_compare_exchange_$N($T *place, $T *seen, $T next) {\n"
     "#ifdef __GNUC__\n"
     "    return __atomic_compare_exchange(place, seen, &next, true, __ATOMIC_ACQ_REL, "
     "__ATOMIC_RELAXED);\n"
     "#else\n"
     "    return atomic_compare_exchange_weak((_Atomic $T *)place, seen, next);\n"
     "#endif\n"
     "}"},
    {"ploopt_layout",
     "/* Of an unranked memref or tensor. The offset and the strides count elements. */\n"
     "#ifndef PLOOPT_HAS_ploopt_layout\n"
     "#define PLOOPT_HAS_ploopt_layout\n"
     "typedef struct {\n"
     "    int64_t rank, offset, sizes[32], strides[32];\n"
     "} ploopt_layout;\n"
     "#endif"},
    {"ploopt_element_count", "static inline int64_t ploopt_element_count(ploopt_layout layout) {\n"
                             "    int64_t count = 1;\n"
                             "    for (int64_t i = 0; i < layout.rank; i++)\n"
                             "        count = ploopt_mul_i64(count, layout.sizes[i]);\n"
                             "    return count;\n"
                             "}"},
    {"ploopt_row_major",
     "static inline ploopt_layout ploopt_row_major(ploopt_layout layout, int64_t offset) {\n"
     "    layout.offset = offset;\n"
     "    for (int64_t i = layout.rank - 1, stride = 1; i >= 0; i--) {\n"
     "        layout.strides[i] = stride;\n"
     "        stride = ploopt_mul_i64(stride, layout.sizes[i]);\n"
     "    }\n"
     "    return layout;\n"
     "}"},
    {"ploopt_copy_unranked",
     "static inline void ploopt_copy_unranked(void *to, ploopt_layout to_layout, const void "
     "*from,\n"
     "                                        ploopt_layout from_layout, int64_t size) {\n"
     "    for (int64_t n = 0, count = ploopt_element_count(to_layout); n < count; n++) {\n"
     "        int64_t target = to_layout.offset, source = from_layout.offset;\n"
     "        for (int64_t i = to_layout.rank - 1, rest = n; i >= 0; rest /= to_layout.sizes[i--]) "
     "{\n"
     "            target += rest % to_layout.sizes[i] * to_layout.strides[i];\n"
     "            source += rest % to_layout.sizes[i] * from_layout.strides[i];\n"
     "        }\n"
     "        memmove((char *)to + target * size, (const char *)from + source * size, "
     "(size_t)size);\n"
     "    }\n"
     "}"},
    {NULL, NULL}};

const Helper interface_helpers[] = {
    {"ploopt_half", "/* An f16 or a bf16 as MLIR passes it, in a floating-point register. */\n"
                    "#ifndef PLOOPT_HAS_ploopt_half\n"
                    "#define PLOOPT_HAS_ploopt_half\n"
                    "#ifdef __FLT16_MANT_DIG__\n"
                    "__extension__ typedef _Float16 ploopt_half;\n"
                    "#else\n"
                    "typedef uint16_t ploopt_half;\n"
                    "#endif\n"
                    "#endif"},
    {"ploopt_half_bits",
     "static inline uint16_t ploopt_half_bits(ploopt_half x) { return ploopt_load_u16(&x); }"},
    {"ploopt_half_of", "static inline ploopt_half ploopt_half_of(uint16_t bits) {\n"
                       "    union { uint16_t bits; ploopt_half value; } both = {bits};\n"
                       "    return both.value;\n"
                       "}"},
    {"ploopt_low_bit", "/* MLIR defines no other bit of an i1. */\n"
                       "static inline bool ploopt_low_bit(bool x) {\n"
                       "    volatile bool stored = x;\n"
                       "    return *(volatile unsigned char *)&stored & 1;\n"
                       "}"},
    {"ploopt_unranked", "#ifndef PLOOPT_HAS_ploopt_unranked\n"
                        "#define PLOOPT_HAS_ploopt_unranked\n"
                        "typedef struct {\n"
                        "    int64_t rank;\n"
                        "    void *descriptor;\n"
                        "} ploopt_unranked;\n"
                        "#endif"},
    {"ploopt_descriptor", "/* Room for that of a memref of any rank: the offset, the sizes and the "
                          "strides follow each other. */\n"
                          "typedef struct {\n"
                          "    void *pointers[2];\n"
                          "    int64_t numbers[1 + 2 * 32];\n"
                          "} ploopt_descriptor;"},
    {"ploopt_pack",
     "static inline void *ploopt_pack(ploopt_descriptor *room, void *allocated, void *aligned,\n"
     "                                ploopt_layout layout) {\n"
     "    *room = (ploopt_descriptor){{allocated, aligned}, {layout.offset}};\n"
     "    for (int64_t i = 0; i < layout.rank; i++) {\n"
     "        room->numbers[1 + i] = layout.sizes[i];\n"
     "        room->numbers[1 + layout.rank + i] = layout.strides[i];\n"
     "    }\n"
     "    return room;\n"
     "}"},
    {"ploopt_unpack_pointer",
     "static inline void *ploopt_unpack_pointer(ploopt_unranked memref, int which) {\n"
     "    void *pointer;\n"
     "    memcpy(&pointer, (void **)memref.descriptor + which, sizeof pointer);\n"
     "    return pointer;\n"
     "}"},
    {"ploopt_unpack_layout",
     "static inline ploopt_layout ploopt_unpack_layout(ploopt_unranked memref) {\n"
     "    const int64_t *numbers = (const int64_t *)((void **)memref.descriptor + 2);\n"
     "    ploopt_layout layout = {memref.rank, numbers[0], {0}, {0}};\n"
     "    if (memref.rank > 32)\n"
     "        ploopt_fail(\"a memref has more than 32 dimensions\");\n"
     "    for (int64_t i = 0; i < memref.rank; i++) {\n"
     "        layout.sizes[i] = numbers[1 + i];\n"
     "        layout.strides[i] = numbers[1 + memref.rank + i];\n"
     "    }\n"
     "    return layout;\n"
     "}"},
    {NULL, NULL}};
