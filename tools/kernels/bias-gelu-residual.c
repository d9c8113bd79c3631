// One loop, no temporaries, vector tanh.
#include "vecmath.h"

enum { ROWS = 4000, COLS = 2500 };

void kernel(float *restrict x, float *restrict bias, float *restrict residual,
            float *restrict out) {
#pragma omp parallel for
    for (long i = 0; i < ROWS; i++)
#pragma omp simd
        for (long j = 0; j < COLS; j++) {
            float h = x[i * COLS + j] + bias[j];
            float t = vec_tanhf(0.7978845608f * (h + 0.044715f * h * h * h));
            out[i * COLS + j] = 0.5f * h * (t + 1.0f) + residual[i * COLS + j];
        }
}
