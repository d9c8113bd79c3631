#include "analysis/machine.h"

#include "support/vec.h"

enum { KIB = 1024, MIB = 1024 * KIB };

/* What an out-of-order core pays for its ops, whatever its size.
 * - It has about twice as many units for scalars as for its widest vectors.
 * - Loads and arithmetic have their own units, but share the instruction stream.
 * - A square of 8 vectors of 32 bytes is transposed by 24 shuffles and 8 stores.
 * - A loop ends with its last step's latency and a mispredicted branch.
 * - Spinning threads meet at a barrier in a quarter of the time that a region takes, and each finds
 *   its data in its own cache. A stencil then breaks even at an eighth of the work. */
#define USUAL_COSTS                                                                                \
    .division_cost = 8, .function_cost = 24, .gather_cost = 8, .scalar_slowdown = 4,               \
    .scalar_op_cost = 0.5, .load_interference = 0.2, .transposition_cost = 32.0 / 256,             \
    .loop_exit_waits = 5, .barriers_per_start = 8, .overlapped_steps = 48,                         \
    .address_registers = 16, .prefetch_lines = 4

/* What the cores of the last ten years have in common. Two multiply-add units with a latency of
 * four cycles keep eight ops in flight, and three scalar ops issue in each of those cycles. Waking
 * sleeping threads and joining them takes some microseconds, in which one core does about 2^18
 * vectorized ops. */
#define USUAL_CORE                                                                                 \
    .ops_in_flight = 8, .ops_per_wait = 12, .line_bytes = 64, .l1_bytes = 32 * (int64_t)KIB,       \
    .streams = 32, .ops_per_cycle = 2, .l3_bytes_per_cycle = 16, .memory_bytes_per_cycle = 4,      \
    .threads = 8, .thread_work = 1 << 18, .cache_cost = 2, .memory_cost = 16,                      \
    .assumed_size = 1024, USUAL_COSTS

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
    {"tiny", .vector_bytes = 8, .vector_registers = 8, .ops_in_flight = 2, .ops_per_wait = 3,
     .line_bytes = 8, .l1_bytes = 32, .l2_bytes = 64, .l3_bytes = 128, .streams = 8,
     .ops_per_cycle = 1, .l3_bytes_per_cycle = 2, .memory_bytes_per_cycle = 1, .threads = 2,
     .thread_work = 8, .cache_cost = 1, .memory_cost = 1, .assumed_size = 8, USUAL_COSTS},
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
