// One loop nest, no temporaries: the laplacians and fluxes are recomputed at each point.
enum { D = 80, H = 256, W = 250, PITCH = W + 4 };

static inline double laplacian(const double *u) {
    return 4 * u[0] - (u[-1] + u[1] + u[-PITCH] + u[PITCH]);
}

static inline double flux(const double *u, long step) {
    double raw = laplacian(u + step) - laplacian(u);
    return raw * (u[step] - u[0]) > 0 ? 0 : raw;
}

void kernel(double *restrict u, double *restrict coeff, double *restrict out) {
#pragma omp parallel for
    for (long k = 0; k < D; k++)
        for (long i = 0; i < H; i++)
#pragma omp simd
            for (long j = 0; j < W; j++) {
                const double *at = u + (k * (H + 4) + i + 2) * PITCH + j + 2;
                double div =
                    flux(at, 1) - flux(at - 1, 1) + flux(at, PITCH) - flux(at - PITCH, PITCH);
                out[(k * H + i) * W + j] = *at - coeff[(k * H + i) * W + j] * div;
            }
}
