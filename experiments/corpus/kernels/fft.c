// The fast Fourier transform, which must preserve energy and come back to its input.
#define CHECKSUM 0x49c997d5
#include "kernel.h"

enum { BITS = 12, SIZE = 1 << BITS, SIGNALS = 100 };

typedef struct {
    double real, imaginary;
} Complex;

static Complex roots[SIZE / 2], signal[SIZE], original[SIZE];

static Complex times(Complex a, Complex b) {
    return (Complex){a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

// e to the power of i times `angle`, by its series.
static Complex turn(double angle) {
    Complex sum = {0, 0}, term = {1, 0};
    for (int n = 1; n < 32; n++) {
        sum.real += term.real, sum.imaginary += term.imaginary;
        term = times(term, (Complex){0, angle / n});
    }
    return sum;
}

static void transform(double direction) {
    for (int i = 1, j = 0; i < SIZE; i++) {
        for (int bit = SIZE / 2; !((j ^= bit) & bit); bit /= 2) {}
        if (i < j) {
            Complex swapped = signal[i];
            signal[i] = signal[j], signal[j] = swapped;
        }
    }
    for (int half = 1, stride = SIZE / 2; half < SIZE; half *= 2, stride /= 2) {
        for (Complex *even = signal; even < signal + SIZE; even += 2 * half) {
            for (int k = 0; k < half; k++) {
                Complex root = {roots[k * stride].real, direction * roots[k * stride].imaginary};
                Complex a = even[k], b = times(even[k + half], root);
                even[k] = (Complex){a.real + b.real, a.imaginary + b.imaginary};
                even[k + half] = (Complex){a.real - b.real, a.imaginary - b.imaginary};
            }
        }
    }
}

static double energy(void) {
    double sum = 0;
    for (int i = 0; i < SIZE; i++) sum += signal[i].real * signal[i].real + signal[i].imaginary * signal[i].imaginary;
    return sum;
}

static void run(void) {
    for (int k = 0; k < SIZE / 2; k++) roots[k] = turn(-2 * 3.14159265358979323846 * k / SIZE);
    for (int round = 0; round < SIGNALS; round++) {
        for (int i = 0; i < SIZE; i++) original[i] = signal[i] = (Complex){random_signed(), 0};
        double before = energy();
        transform(1);
        require(__builtin_fabs(energy() / SIZE / before - 1) < 1e-9);
        mix_double(signal[round].real);
        transform(-1);
        for (int i = 0; i < SIZE; i++) require(__builtin_fabs(signal[i].real / SIZE - original[i].real) < 1e-9);
    }
}
