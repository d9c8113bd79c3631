// Strips of rows; gradients live in three-row rolling buffers, and the 3x3 sums are done separably.
enum { H = 3000, W = 4002, PITCH = W + 4, STRIP = 125, PADDED = 4016 };

void kernel(float *restrict image, float *restrict out) {
#pragma omp parallel for
    for (long top = 0; top < H; top += STRIP) {
        _Alignas(64) float gx[3][PADDED] = {0}, gy[3][PADDED] = {0}, xx[PADDED], yy[PADDED],
                           xy[PADDED];
        for (long i = top; i < top + STRIP + 2; i++) {
            const float *a = image + i * PITCH, *b = a + PITCH, *c = b + PITCH;
            float *x0 = gx[i % 3], *x1 = gx[(i + 1) % 3], *x2 = gx[(i + 2) % 3];
            float *y0 = gy[i % 3], *y1 = gy[(i + 1) % 3], *y2 = gy[(i + 2) % 3];
#pragma omp simd
            for (long j = 0; j < W + 2; j++) {
                float x =
                    (a[j + 2] - a[j] + 2 * (b[j + 2] - b[j]) + (c[j + 2] - c[j])) * 0.083333333f;
                float y = (c[j] - a[j] + 2 * (c[j + 1] - a[j + 1]) + (c[j + 2] - a[j + 2])) *
                          0.083333333f;
                xx[j] = x1[j] * x1[j] + x2[j] * x2[j] + x * x;
                yy[j] = y1[j] * y1[j] + y2[j] * y2[j] + y * y;
                xy[j] = x1[j] * y1[j] + x2[j] * y2[j] + x * y;
                x0[j] = x;
                y0[j] = y;
            }
            if (i < top + 2)
                continue;
#pragma omp simd
            for (long j = 0; j < W; j++) {
                float sxx = xx[j] + xx[j + 1] + xx[j + 2];
                float syy = yy[j] + yy[j + 1] + yy[j + 2];
                float sxy = xy[j] + xy[j + 1] + xy[j + 2];
                out[(i - 2) * W + j] = sxx * syy - sxy * sxy - 0.04f * (sxx + syy) * (sxx + syy);
            }
        }
    }
}
