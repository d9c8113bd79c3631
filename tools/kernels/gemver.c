// Two passes over the matrix, four rows at a time: the update with the interchanged a^T y, then a
// x.
enum { N = 3500 };

void kernel(double *restrict u1, double *restrict v1, double *restrict u2, double *restrict v2,
            double *restrict y, double *restrict z, double *restrict a, double *restrict x,
            double *restrict w) {
    double aty[N] = {0};
#pragma omp parallel for reduction(+ : aty)
    for (long i = 0; i < N; i += 4)
#pragma omp simd
        for (long j = 0; j < N; j++) {
            double sum = aty[j];
            for (long r = 0; r < 4; r++) {
                double updated = a[(i + r) * N + j] + u1[i + r] * v1[j] + u2[i + r] * v2[j];
                a[(i + r) * N + j] = updated;
                sum += updated * y[i + r];
            }
            aty[j] = sum;
        }
    for (long j = 0; j < N; j++)
        x[j] = 0.001 * aty[j] + z[j];
#pragma omp parallel for
    for (long i = 0; i < N; i += 4) {
        const double *row = a + i * N;
        double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
        for (long j = 0; j < N; j++) {
            s0 += row[j] * x[j];
            s1 += row[N + j] * x[j];
            s2 += row[2 * N + j] * x[j];
            s3 += row[3 * N + j] * x[j];
        }
        w[i] = 1.5 * s0, w[i + 1] = 1.5 * s1, w[i + 2] = 1.5 * s2, w[i + 3] = 1.5 * s3;
    }
}
