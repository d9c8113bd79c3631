// One loop, no temporaries, vector exp and log.
#include "vecmath.h"

enum { N = 2500001 };

static inline double normal_cdf(double d) {
    double k = 1.0 / (1.0 + 0.2316419 * fabs(d));
    double poly = k * (0.31938153 + k * (-0.356563782 +
                                         k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
    double tail = 0.3989422804014327 * vec_exp(-0.5 * d * d) * poly;
    return d > 0 ? 1.0 - tail : tail;
}

void kernel(double *restrict spot, double *restrict strike, double *restrict years,
            double *restrict call, double *restrict put) {
#pragma omp parallel for simd
    for (long i = 0; i < N; i++) {
        double spread = 0.3 * sqrt(years[i]);
        double d1 = (vec_log(spot[i] / strike[i]) + 0.065 * years[i]) / spread;
        double present = strike[i] * vec_exp(-0.02 * years[i]);
        double price = spot[i] * normal_cdf(d1) - present * normal_cdf(d1 - spread);
        call[i] = price;
        put[i] = price - spot[i] + present;
    }
}
