#include "analysis/machine.h"

#include "support/vec.h"

enum { KIB = 1024, MIB = 1024 * KIB };

/* What the cores of the last ten years have in common. Two multiply-add units with a latency of
 * four cycles keep eight ops in flight. Waking sleeping threads and joining them takes some
 * microseconds, in which one core does about 2^18 vectorized ops. */
#define USUAL_CORE                                                                                 \
    .ops_in_flight = 8, .line_bytes = 64, .l1_bytes = 32 * (int64_t)KIB, .streams = 32,            \
    .ops_per_cycle = 2, .l3_bytes_per_cycle = 16, .memory_bytes_per_cycle = 4, .threads = 8,       \
    .thread_work = 1 << 18, .division_cost = 8, .function_cost = 24, .cache_cost = 2,              \
    .gather_cost = 8, .memory_cost = 16, .assumed_size = 1024, .prefetch_lines = 4

static const Machine machines[] = {
    /* Its 512 bytes of registers are what AVX2 and NEON have, so nothing spills there, and its
     * vectors are as wide as AVX-512's, so no lane is idle there. */
    {"generic", .vector_bytes = 64, .vector_registers = 8, .l2_bytes = 512 * (int64_t)KIB,
     .l3_bytes = 8 * (int64_t)MIB, USUAL_CORE},
    {"avx2", .vector_bytes = 32, .vector_registers = 16, .l2_bytes = 512 * (int64_t)KIB,
     .l3_bytes = 16 * (int64_t)MIB, USUAL_CORE},
    {"avx512", .vector_bytes = 64, .vector_registers = 32, .l2_bytes = MIB,
     .l3_bytes = 32 * (int64_t)MIB, USUAL_CORE},
    {"neon", .vector_bytes = 16, .vector_registers = 32, .l2_bytes = MIB,
     .l3_bytes = 8 * (int64_t)MIB, USUAL_CORE},
    /* For tests: arrays of a few elements overflow its caches and pay for its threads. */
    {"tiny",
     .vector_bytes = 8,
     .vector_registers = 8,
     .ops_in_flight = 2,
     .line_bytes = 8,
     .l1_bytes = 32,
     .l2_bytes = 64,
     .l3_bytes = 128,
     .streams = 8,
     .ops_per_cycle = 1,
     .l3_bytes_per_cycle = 2,
     .memory_bytes_per_cycle = 1,
     .threads = 2,
     .thread_work = 8,
     .division_cost = 8,
     .function_cost = 24,
     .cache_cost = 1,
     .gather_cost = 8,
     .memory_cost = 1,
     .assumed_size = 8,
     .prefetch_lines = 4},
};

const Machine *machine_at(size_t index) {
    return index < COUNT_OF(machines) ? &machines[index] : NULL;
}

const Machine *machine_named(Text name) {
    for (const Machine *machine = machines; machine < machines + COUNT_OF(machines); machine++)
        if (text_is(name, machine->name))
            return machine;
    return NULL;
}

int64_t machine_lanes(const Machine *machine, const Type *scalar) {
    int64_t lanes = machine->vector_bytes / (int64_t)type_byte_size(scalar);
    return lanes > 1 ? lanes : 1;
}
