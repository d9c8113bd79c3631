/* Calls the C that ploopt makes of scale-add.ir. */
#include <stdio.h>

void scale_add(float *x, float *y, float *out);

int main(void) {
    static float x[1024] = {1, 2}, y[1024] = {10, 20}, out[1024];
    scale_add(x, y, out);
    printf("%g %g\n", out[0], out[1]);
    return 0;
}
