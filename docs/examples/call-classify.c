#include "classify.h"

#include <stdio.h>

int main(void) {
    const float x[2 * 4] = {1, 2, 3, 4, 0, 0, 0, 0};
    const float weights[4 * 3] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
    float odds[2 * 3];
    classify(x, weights, odds);
    printf("%.3f %.3f %.3f\n", odds[0], odds[1], odds[2]);
}
