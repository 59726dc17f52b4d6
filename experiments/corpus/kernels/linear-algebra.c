// Multiplies matrices in single precision, and solves the product by Gaussian elimination with pivoting.
#define CHECKSUM 0x41968e80
#include "kernel.h"

enum { N = 128, ROUNDS = 18 };

typedef float Matrix[N][N];

static Matrix a, b, product;
static double system_rows[N][N + 1];

static void multiply(void) {
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) product[i][j] = 0;
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++) product[i][j] += a[i][k] * b[k][j];
    }
}

static void apply(Matrix matrix, const double *vector, double *result) {
    for (int i = 0; i < N; i++) {
        result[i] = 0;
        for (int j = 0; j < N; j++) result[i] += matrix[i][j] * vector[j];
    }
}

static void solve(const double *right, double *x) {
    double *rows[N];
    for (int i = 0; i < N; i++) {
        rows[i] = system_rows[i];
        for (int j = 0; j < N; j++) rows[i][j] = product[i][j];
        rows[i][N] = right[i];
    }
    for (int column = 0; column < N; column++) {
        int best = column;
        for (int i = column + 1; i < N; i++)
            if (__builtin_fabs(rows[i][column]) > __builtin_fabs(rows[best][column])) best = i;
        double *pivot = rows[best];
        rows[best] = rows[column], rows[column] = pivot;
        for (int i = column + 1; i < N; i++) {
            double factor = rows[i][column] / pivot[column];
            for (int j = column; j <= N; j++) rows[i][j] -= factor * pivot[j];
        }
    }
    for (int i = N - 1; i >= 0; i--) {
        x[i] = rows[i][N];
        for (int j = i + 1; j < N; j++) x[i] -= rows[i][j] * x[j];
        x[i] /= rows[i][i];
    }
}

static void run(void) {
    double known[N], halfway[N], right[N], found[N];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < N; i++) {
            known[i] = random_signed();
            for (int j = 0; j < N; j++) a[i][j] = random_signed(), b[i][j] = random_signed();
            a[i][(i + 7) % N] += 16, b[i][i] += 16;
        }
        multiply();
        apply(b, known, halfway);
        apply(a, halfway, right);
        solve(right, found);
        for (int i = 0; i < N; i++) {
            require(__builtin_fabs(found[i] - known[i]) < 1e-3);
            mix_double(found[i]);
        }
    }
}
