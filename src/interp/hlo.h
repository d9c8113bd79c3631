/* What the handlers of StableHLO and CHLO ops share. They follow StableHLO's specification element
 * by element, and run only verified ops on plain types. */
#ifndef PLOOPT_INTERP_HLO_H
#define PLOOPT_INTERP_HLO_H

#include "interp/program.h"
#include "ir/hlo.h"

/* Elements: hlo_elements.c. An undefined input makes the result undefined. */

Slot hlo_compute(Interpreter *m, const HloFunction *function, const Slot *inputs, size_t count);
Slot hlo_binary(Interpreter *m, OpKind kind, const Type *type, Slot left, Slot right);

/* As `convert` does. Either type may also be index, which is signed. */
Slot hlo_convert(Interpreter *m, const Type *from, const Type *to, Slot value);

/* Tensors and regions: run_hlo.c */

/* Makes a result an uninitialised tensor of its type. */
const Array *hlo_result(Interpreter *m, const Instruction *in, size_t index);

static inline const Array *result_array(const Interpreter *m, const Instruction *in, size_t index) {
    return m->slots[in->first_result + index].array;
}

/* The array's element, as the type `to`. */
Slot hlo_read_as(Interpreter *m, const Array *array, const int64_t *subscripts, const Type *to);

/* An element that is an index. One beyond the range of int64_t gives its largest value. */
int64_t hlo_read_index(Interpreter *m, const Array *array, const int64_t *subscripts);

/* Runs a region on scalars. `results` may be `arguments`. */
void hlo_apply(Interpreter *m, const Instruction *in, size_t region, const Slot *arguments,
               Slot *results);

/* Whether a place in a dimension whose elements stand `step` apart, after `low` of padding, holds
 * an element, and which. */
bool hlo_undo_padding(int64_t place, int64_t low, int64_t step, int64_t size, int64_t *subscript);

/* run_hlo_movement.c */
Handler run_hlo_rearrangement, run_hlo_reshape, run_hlo_bitcast, run_hlo_pad, run_hlo_concatenate,
    run_hlo_dynamic_update_slice, run_hlo_gather, run_hlo_scatter;

/* run_hlo_reductions.c */
Handler run_hlo_dot, run_hlo_convolution, run_hlo_reduce, run_hlo_reduce_window,
    run_hlo_select_and_scatter, run_hlo_batch_norm;

/* run_hlo_sort.c */
Handler run_hlo_sort;

#endif
