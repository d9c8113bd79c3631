// One pass over the matrix: both products use four rows while they are in cache.
enum { M = 3900, N = 4100 };

void kernel(double *restrict a, double *restrict x, double *restrict y) {
    double sum[N] = {0};
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < M; i += 4) {
        const double *r0 = a + i * N, *r1 = r0 + N, *r2 = r1 + N, *r3 = r2 + N;
        double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
        for (long j = 0; j < N; j++)
            s0 += r0[j] * x[j], s1 += r1[j] * x[j], s2 += r2[j] * x[j], s3 += r3[j] * x[j];
#pragma omp simd
        for (long j = 0; j < N; j++)
            sum[j] = sum[j] + s0 * r0[j] + s1 * r1[j] + s2 * r2[j] + s3 * r3[j];
    }
    for (long j = 0; j < N; j++)
        y[j] = sum[j];
}
