#include "linear.h"

#include <stdio.h>

int main(void) {
    float y[3];
    forward((float[]){1, 2}, y);
    printf("%g %g %g\n", y[0], y[1], y[2]);
}
