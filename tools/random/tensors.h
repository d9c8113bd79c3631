/* Programs on tensors. A tensor is a value, so any op on operands of the right shapes is well
 * defined; what is hard is to keep it so in buffers. Hence destinations are often still in use. */
#ifndef PLOOPT_RANDOM_TENSORS_H
#define PLOOPT_RANDOM_TENSORS_H

#include "generator.h"

struct Tensor {
    const char *name, *type;
    SymbolicShape shape;
    bool is_used;
};

/* tensor_values.c */
const char *tensor_type_of(Generator *g, SymbolicShape shape, const char *element);
const char *tensor_type(Generator *g, SymbolicShape shape);
bool shape_is_static(SymbolicShape shape);
/* Whether the shape is small enough to be padded or joined. */
bool shape_may_grow(const Generator *g, SymbolicShape shape);
/* The numbers with commas between them. */
const char *number_list(Generator *g, const int64_t *numbers, size_t count);
const char *size_list(Generator *g, SymbolicShape shape);
/* Puts a value in scope, for later ops to use. */
Tensor *tensor_declare(Generator *g, const char *name, SymbolicShape shape);
/* Writes `%name = ... TYPE`, where the format ends just before the result's type. */
PRINTF_LIKE(3, 4) Tensor *tensor_define(Generator *g, SymbolicShape shape, const char *format, ...);
Tensor *tensor_parameter(Generator *g, SymbolicShape shape);
Tensor *tensor_constant(Generator *g, SymbolicShape shape);
Tensor *pick_tensor(Generator *g);
Tensor *tensor_with_shape(Generator *g, SymbolicShape shape); /* an old one, or else a new one */
/* The last to be defined since `first`, or else any. */
Tensor *latest_with_shape(Generator *g, SymbolicShape shape, size_t first);
const char *write_empty(Generator *g,
                        SymbolicShape shape); /* not put in scope: it must not be read */
/* Opens a region with an index for each dimension, and returns their names with commas. */
const char *open_index_block(Generator *g, size_t rank, const char **last);

/* Each of these writes a few ops on `source`, or none where it has the wrong shape. */
void write_tensor_linalg(Generator *g, Tensor *source);   /* tensor_linalg.c */
void write_tensor_movement(Generator *g, Tensor *source); /* tensor_movement.c */
void write_tensor_control(Generator *g, Tensor *source);  /* tensor_control.c */
void write_tensor_stencil(Generator *g, Tensor *source);  /* tensor_stencils.c */
void write_stablehlo(Generator *g, Tensor *source);       /* stablehlo.c */
void write_stablehlo_sum(Generator *g, Tensor *source);   /* stablehlo_sums.c */

/* tensor_movement.c: `[offsets] [sizes] [strides]` for all of a shape but one dimension. */
const char *slice_clause(Generator *g, SymbolicShape shape, size_t dimension, const char *offset,
                         LinearSum size, int64_t stride);

Tensor *write_padded(Generator *g, const Tensor *source, const int64_t *low, const int64_t *high);

/* stablehlo.c */
const char *hlo_scalar_type(Generator *g);
const char *hlo_scalar(Generator *g, int64_t value); /* a constant of rank 0 */
const char *hlo_indices(Generator *g,
                        SymbolicShape shape); /* i32 elements, some out of any bounds */
/* A region that combines two elements. */
const char *hlo_combiner_region(Generator *g, const char *op);

/* tensor_program.c */
void write_tensor_statements(Generator *g, size_t count);

#endif
