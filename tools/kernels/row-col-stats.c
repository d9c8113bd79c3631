// Both reductions in one row-major pass, four rows at a time; each thread has its own column sums.
#include <math.h>

enum { ROWS = 5000, COLS = 5003 };

static inline float square(float x) { return (x - 0.75f) * (x - 0.75f); }

void kernel(float *restrict x, float *restrict row_rms, float *restrict col_rms) {
    float col_sum[COLS] = {0};
#pragma omp parallel for reduction(+ : col_sum)
    for (long i = 0; i < ROWS; i += 4) {
        const float *in = x + i * COLS;
        float s0 = 0, s1 = 0, s2 = 0, s3 = 0;
        for (long j = 0; j < COLS; j++) {
            float a = square(in[j]), b = square(in[COLS + j]), c = square(in[2 * COLS + j]),
                  d = square(in[3 * COLS + j]);
            s0 += a, s1 += b, s2 += c, s3 += d;
            col_sum[j] = col_sum[j] + a + b + c + d;
        }
        row_rms[i] = sqrtf(s0 / COLS);
        row_rms[i + 1] = sqrtf(s1 / COLS);
        row_rms[i + 2] = sqrtf(s2 / COLS);
        row_rms[i + 3] = sqrtf(s3 / COLS);
    }
    for (long j = 0; j < COLS; j++)
        col_rms[j] = sqrtf(col_sum[j] / ROWS);
}
