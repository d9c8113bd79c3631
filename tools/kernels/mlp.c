// Blocks of rows go through both layers; packed weight panels, register tiles, bias and relu in the
// epilogue.
#include <math.h>
#include <string.h>

enum { BATCH = 512, IN = 500, HIDDEN = 576, OUT = 520, BLOCK = 128, MR = 4, NR = 64 };

// c = a b for BLOCK rows and `width` columns, then bias and relu if there is a bias.
static inline __attribute__((always_inline)) void
panel(const float *restrict a, const float *restrict b, const float *restrict bias,
      float *restrict c, long depth, long pitch, long width) {
    _Alignas(64) float packed[HIDDEN * NR];
    for (long k = 0; k < depth; k++)
        memcpy(packed + k * width, b + k * pitch, width * sizeof *b);
    for (long i = 0; i < BLOCK; i += MR) {
        float acc[MR][NR] = {0};
        for (long k = 0; k < depth; k++)
#pragma omp simd
            for (long j = 0; j < width; j++)
                for (long r = 0; r < MR; r++)
                    acc[r][j] += a[(i + r) * depth + k] * packed[k * width + j];
        for (long r = 0; r < MR; r++)
#pragma omp simd
            for (long j = 0; j < width; j++)
                c[(i + r) * pitch + j] = bias ? fmaxf(acc[r][j] + bias[j], 0) : acc[r][j];
    }
}

void kernel(float *restrict x, float *restrict w1, float *restrict bias, float *restrict w2,
            float *restrict out) {
#pragma omp parallel for
    for (long i = 0; i < BATCH; i += BLOCK) {
        _Alignas(64) float hidden[BLOCK * HIDDEN];
        long j;
        for (j = 0; j < HIDDEN; j += NR)
            panel(x + i * IN, w1 + j, bias + j, hidden + j, IN, HIDDEN, NR);
        for (j = 0; j + NR <= OUT; j += NR)
            panel(hidden, w2 + j, 0, out + i * OUT + j, HIDDEN, OUT, NR);
        panel(hidden, w2 + j, 0, out + i * OUT + j, HIDDEN, OUT, OUT % NR);
    }
}
