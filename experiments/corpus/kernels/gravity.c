// Bodies under gravity, by leapfrog integration, which must conserve their energy.
#define CHECKSUM 0xf533411e
#include "kernel.h"

enum { BODIES = 48, STEPS = 2500 };

static const double STEP = 0.0005, SOFTENING = 0.01;

typedef struct {
    double x, y, z;
} Vector;

static struct {
    Vector position, velocity;
    double mass;
} bodies[BODIES];

static Vector add_scaled(Vector a, Vector b, double k) { return (Vector){a.x + k * b.x, a.y + k * b.y, a.z + k * b.z}; }

static double square(Vector v) { return v.x * v.x + v.y * v.y + v.z * v.z; }

static Vector random_vector(double scale) {
    double x = random_signed(), y = random_signed(), z = random_signed();
    return (Vector){scale * x, scale * y, scale * z};
}

static double energy(void) {
    double total = 0;
    for (int i = 0; i < BODIES; i++) {
        total += bodies[i].mass * square(bodies[i].velocity) / 2;
        for (int j = 0; j < i; j++) {
            Vector apart = add_scaled(bodies[j].position, bodies[i].position, -1);
            total -= bodies[i].mass * bodies[j].mass / __builtin_sqrt(square(apart) + SOFTENING);
        }
    }
    return total;
}

static void drift(double time) {
    for (int i = 0; i < BODIES; i++) bodies[i].position = add_scaled(bodies[i].position, bodies[i].velocity, time);
}

static void kick(double time) {
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < i; j++) {
            Vector apart = add_scaled(bodies[j].position, bodies[i].position, -1);
            double squared = square(apart) + SOFTENING, pull = time / (squared * __builtin_sqrt(squared));
            bodies[i].velocity = add_scaled(bodies[i].velocity, apart, pull * bodies[j].mass);
            bodies[j].velocity = add_scaled(bodies[j].velocity, apart, -pull * bodies[i].mass);
        }
    }
}

static void run(void) {
    for (int i = 0; i < BODIES; i++) {
        bodies[i].position = random_vector(1);
        bodies[i].velocity = random_vector(0.3);
        bodies[i].mass = (1.5 + random_signed()) / BODIES;
    }
    double before = energy();
    for (int step = 0; step < STEPS; step++) {
        drift(STEP / 2);
        kick(STEP);
        drift(STEP / 2);
    }
    require(__builtin_fabs(energy() / before - 1) < 1e-4);
    mix_double(energy());
}
