/* Given which levels are the rows and the columns of a tile, splits each sum into the ops that run
 * on the whole tile, and their operands, which vary with less and can be prepared beforehand. */
#ifndef PLOOPT_PASSES_BLOCK_OPERANDS_H
#define PLOOPT_PASSES_BLOCK_OPERANDS_H

#include "passes/block/window.h"

/* Where a tile finds an operand. */
typedef enum {
    SOURCE_FORMULA, /* it evaluates the operand, which is usually one load */
    SOURCE_PANELS,  /* packed for a block of columns, in a panel for each tile */
    SOURCE_ROWS,    /* packed for the rows of one tile */
    SOURCE_WINDOW,  /* packed for a block, as the box of a sliding window */
    SOURCE_SUM,     /* it is the result of an earlier sum */
} OperandSource;

typedef struct {
    Value *value;
    OperandSource source;
    int sum;
    LoopSet loops; /* that it varies with */
    double uses;   /* how often one result needs it */
    double cost;   /* of its formula, in scalar ops */
    double bytes;  /* of the memory that the formula reads, over the whole nest */
    /* How far its loads move for the next column; DYNAMIC if that is far or not known. */
    int64_t column_stride;
    int vector_loop; /* if it is one load: a loop along which vectors can be loaded, or NO_LOOP */
    bool is_dense_along_sum;
    bool is_scattered; /* each step of the sum reads another page of the cache */
    WindowAxes window;
    Op *packed_before; /* where its panels are packed whole: before this loop around the nest */
    bool is_constant;  /* its panels are packed whole, now, into a constant */
} TileOperand;

/* The rows are several levels taken as one, or none. */
typedef struct {
    LoopSet rows;
    int column;
    bool packs_columns; /* also those that could be read where they are */
} TileAxes;

typedef struct {
    TileAxes axes;
    VEC(TileOperand) operands;
    /* For one result: the cost of the ops that vary with row and column, of those that vary with
     * the column alone, and the number of steps that each wait for the one before. */
    double tile_cost, column_cost, steps;
    int64_t live_sums;       /* the most that one result carries at a time */
    const Type *widest_type; /* among the values that vary with the column */
    bool has_vector_form;
    /* Whether a tile reads columns where they are, and so needs them all to exist; and whether it
     * may then read those of its neighbour. */
    bool reads_in_place, may_overlap_tiles;
} TileKernel;

/* False if some value fits no source. */
bool kernel_describe(const Product *product, TileAxes axes, bool fast_math, TileKernel *kernel);

/* The product that a fused multiply-add would take over from this op, or NULL. */
const Op *fusable_product(const Product *product, const TileKernel *kernel, const Op *op);

static inline bool operand_has_rows(const TileKernel *kernel, const TileOperand *operand) {
    return (operand->loops & kernel->axes.rows) != 0;
}

static inline bool operand_has_columns(const TileKernel *kernel, const TileOperand *operand) {
    return loop_set_has(operand->loops, kernel->axes.column);
}

/* Whether it is a load that varies with one loop of its sum, and runs along that. */
static inline bool operand_loads_along_sum(const Product *product, const TileOperand *operand) {
    return operand->vector_loop != NO_LOOP &&
           (operand->loops & product->sums[operand->sum].loops) ==
               loop_set_of(operand->vector_loop);
}

/* NULL if the value is none. */
TileOperand *kernel_operand(const TileKernel *kernel, int sum, const Value *value);

#endif
