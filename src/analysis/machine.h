/* The hardware that a program is optimized for. No other file has a number about hardware.
 * A wrong number costs speed, and never changes what a program computes. */
#ifndef PLOOPT_ANALYSIS_MACHINE_H
#define PLOOPT_ANALYSIS_MACHINE_H

#include "ir/type.h"

#include <stdint.h>

/* Every number is positive. All but thread_work are at most MAX_MACHINE_NUMBER, so a product of two
 * fits. */
typedef struct Machine {
    const char *name;
    int64_t vector_bytes; /* a power of two */
    int64_t vector_registers;
    int64_t ops_in_flight;    /* independent multiply-adds that hide each other's latency */
    int64_t ops_per_wait;     /* scalar ops that issue while a sum waits for its last addition */
    int64_t overlapped_steps; /* the core's window holds several loops that are shorter */
    int64_t address_registers;
    int64_t line_bytes;         /* a power of two */
    int64_t l1_bytes, l2_bytes; /* of one core */
    int64_t l3_bytes;           /* shared by the threads */
    int64_t streams;            /* runs through memory that one loop can have prefetched at once */
    int64_t prefetch_lines;     /* a shorter run is over before the prefetcher has seen it */
    int64_t threads;
    int64_t thread_work; /* the least work, in scalar ops, that pays for waking the threads */
    int64_t barriers_per_start; /* threads that are awake need so many times less work to pay */

    /* Costs for each element, where an addition costs 1. */
    int64_t division_cost; /* also of a square root */
    int64_t function_cost; /* of exp, tanh and their like, or a call */
    int64_t cache_cost;    /* of storing to a temporary that stays in cache and loading it again */
    int64_t gather_cost;   /* of a load whose neighbours in the loop are on other cache lines */
    int64_t memory_cost;   /* as cache_cost, for a temporary that goes out to memory and back */
    int64_t scalar_slowdown; /* of a loop that loses its vectors, as memory limits what they gain */

    /* Costs in a register tile, where an op on the widest vectors costs 1. */
    double scalar_op_cost;
    double load_interference;  /* of a load that runs beside arithmetic */
    double transposition_cost; /* for each byte */
    int64_t loop_exit_waits;   /* of entering and leaving a loop, in latencies of one step */

    /* What one core does in a cycle: arithmetic ops or accesses, of any width, and transfers. */
    int64_t ops_per_cycle, l3_bytes_per_cycle, memory_bytes_per_cycle;

    int64_t assumed_size; /* stands for a size or trip count that is not known */
} Machine;

enum { MAX_MACHINE_NUMBER = INT32_MAX };

/* The built-in machines, "generic" first. NULL once `index` is past the last. */
const Machine *machine_at(size_t index);

/* NULL if no built-in machine has the name. */
const Machine *machine_named(Text name);

/* The machine that runs this program, as far as the system tells; "generic" for the rest. */
Machine machine_native(void);

static inline const Machine *machine_of(const Context *cx) {
    return cx->machine ? cx->machine : machine_at(0);
}

/* The scalars of this type in a vector register. At least 1. */
int64_t machine_lanes(const Machine *machine, const Type *scalar);

/* How much data a loop can count on finding in a core's own cache when it comes back to it. The
 * other half is left to what streams through meanwhile, and to conflicts between lines. */
static inline int64_t machine_near_bytes(const Machine *machine) { return machine->l2_bytes / 2; }

/* Work that is cut into so many shares is balanced: one share more costs a thread at most a quarter
 * of its time. */
static inline int64_t machine_balanced_shares(const Machine *machine) {
    return 4 * machine->threads;
}

/* The side of the largest square blocks of doubles, in powers of two, of which a core's cache holds
 * the three that a product works on. */
static inline int64_t machine_block_side(const Machine *machine) {
    int64_t side = 2 * machine->ops_in_flight;
    while (2 * side <= machine->l2_bytes / (3 * (int64_t)sizeof(double)) / (2 * side))
        side *= 2;
    return side;
}

#endif
