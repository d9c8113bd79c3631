// One loop, no temporaries.
#include <math.h>

enum { N = 8000003 };

void kernel(float *restrict g, float *restrict p, float *restrict m, float *restrict v) {
#pragma omp parallel for simd
    for (long i = 0; i < N; i++) {
        float mi = 0.9f * m[i] + 0.1f * g[i];
        float vi = 0.999f * v[i] + 0.001f * (g[i] * g[i]);
        m[i] = mi;
        v[i] = vi;
        p[i] -= 0.1f * (mi / 0.6513216f) / (sqrtf(vi / 0.00995512f) + 1e-8f);
    }
}
