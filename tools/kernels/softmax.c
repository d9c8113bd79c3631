// Three passes over each row while it is in the L1 cache; vector exp and reductions.
#include "vecmath.h"

enum { ROWS = 4096, COLS = 3001 };

void kernel(float *restrict x, float *restrict out) {
#pragma omp parallel for
    for (long i = 0; i < ROWS; i++) {
        const float *in = x + i * COLS;
        float *row = out + i * COLS;
        float top = in[0], total = 0;
        for (long j = 0; j < COLS; j++)
            top = fmaxf(top, in[j]);
        for (long j = 0; j < COLS; j++)
            total += row[j] = vec_expf(in[j] - top);
        for (long j = 0; j < COLS; j++)
            row[j] /= total;
    }
}
