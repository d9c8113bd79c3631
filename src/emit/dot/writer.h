/* What the two kinds of picture share. */
#ifndef PLOOPT_EMIT_DOT_WRITER_H
#define PLOOPT_EMIT_DOT_WRITER_H

#include "analysis/function_cost.h"
#include "emit/dot.h"
#include "emit/origins.h"

/* Two nests of the result, by their positions, that a refusal of fusion keeps apart. */
typedef struct {
    size_t first, second;
    const Separation *separation;
} Obstacle;

/* Of one function. */
typedef struct {
    Context *cx;
    Arena *arena;
    Buffer *out;
    size_t number; /* starts the names of its nodes */
    Analysis *before, *after;
    const Op *result;
    NestCosts old_nests, new_nests;
    Origins *input_nests; /* of the whole module: place -> Op */
    VEC(Obstacle) obstacles;
} DotWriter;

void dot_label(DotWriter *w, const char *text);
void dot_node(DotWriter *w, const char *id, const char *label, const char *style);

/* A red edge with the reason. */
void dot_obstacle(DotWriter *w, const char *from, const char *to, const Obstacle *obstacle);

/* To be called before each nest of the result, and with their count after the last. It draws a
 * frame around those of one time loop. */
void dot_frame_time_loop(DotWriter *w, size_t position);

const char *dot_buffer_name(DotWriter *w, const Value *root);
unsigned dot_line(DotWriter *w, const Op *op);

/* From input.c: the nests and buffers of the input, with a box around those that became one. */
void dot_draw_input(DotWriter *w);

/* From result.c: a node for each nest of the result, and an edge for each temporary. */
void dot_draw_result(DotWriter *w);

#endif
