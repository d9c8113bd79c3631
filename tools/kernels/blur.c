// Strips of rows; the horizontal pass runs two rows ahead and lives in a rolling buffer.
enum { H = 4096, W = 4096, STRIP = 256 };

static inline float across(const float *at) { return (at[0] + at[1] + at[2]) * 0.333333333f; }

void kernel(float *restrict image, float *restrict out) {
#pragma omp parallel for
    for (long top = 0; top < H; top += STRIP) {
        _Alignas(64) float rows[2][W];
        for (long i = 0; i < 2; i++)
            for (long j = 0; j < W; j++)
                rows[i][j] = across(image + (top + i) * (W + 2) + j);
        for (long i = top; i < top + STRIP; i++) {
            float *oldest = rows[i & 1], *middle = rows[~i & 1];
#pragma omp simd
            for (long j = 0; j < W; j++) {
                float newest = across(image + (i + 2) * (W + 2) + j);
                out[i * W + j] = (oldest[j] + middle[j] + newest) * 0.333333333f;
                oldest[j] = newest;
            }
        }
    }
}
