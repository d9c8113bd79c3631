// Three passes over each row while it is in the L1 cache; vector reductions.
#include <math.h>

enum { ROWS = 12000, COLS = 1024 };

void kernel(float *restrict x, float *restrict gamma, float *restrict beta, float *restrict out) {
#pragma omp parallel for
    for (long i = 0; i < ROWS; i++) {
        const float *in = x + i * COLS;
        float total = 0, squares = 0;
        for (long j = 0; j < COLS; j++)
            total += in[j];
        float mean = total / COLS;
        for (long j = 0; j < COLS; j++)
            squares += (in[j] - mean) * (in[j] - mean);
        float scale = 1.0f / sqrtf(squares / COLS + 1e-5f);
#pragma omp simd
        for (long j = 0; j < COLS; j++)
            out[i * COLS + j] = (in[j] - mean) * scale * gamma[j] + beta[j];
    }
}
