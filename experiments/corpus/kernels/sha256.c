// SHA-256, with its constants derived from the primes, checked against the standard's digest of a million a's.
#define CHECKSUM 0x25ae4103
#include "kernel.h"

static uint32_t initial[8], round_constants[64];

// The first 32 bits after the point of the square or cube root of `prime`.
static uint32_t root_bits(int prime, int degree) {
    double x = prime;
    for (int step = 0; step < 60; step++) x = ((degree - 1) * x + prime / (degree == 2 ? x : x * x)) / degree;
    return (uint32_t)((x - (int)x) * 4294967296.0);
}

static void derive_constants(void) {
    for (int n = 2, found = 0; found < 64; n++) {
        int divisor = 2;
        while (n % divisor) divisor++;
        if (divisor < n) continue;
        if (found < 8) initial[found] = root_bits(n, 2);
        round_constants[found++] = root_bits(n, 3);
    }
}

static uint32_t rotate(uint32_t x, int by) { return x >> by | x << (32 - by); }

static void absorb(uint32_t *state, const uint8_t *block) {
    uint32_t w[64];
    for (int i = 0; i < 16; i++, block += 4) w[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int i = 16; i < 64; i++) {
        uint32_t far = w[i - 15], near = w[i - 2];
        w[i] = w[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + w[i - 7] +
               (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < 64; i++) {
        uint32_t t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + round_constants[i] + w[i];
        uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

// `size` is a whole number of blocks.
static void digest(uint32_t *state, const uint8_t *message, uint32_t size) {
    for (int i = 0; i < 8; i++) state[i] = initial[i];
    for (uint32_t at = 0; at < size; at += 64) absorb(state, message + at);
    uint8_t padding[64] = {0x80};
    for (int i = 0; i < 4; i++) padding[63 - i] = size * 8 >> 8 * i;
    absorb(state, padding);
}

static void run(void) {
    static uint8_t message[1000000];
    uint32_t state[8];
    derive_constants();
    for (int i = 0; i < COUNT(message); i++) message[i] = 'a';
    digest(state, message, sizeof message);
    require(state[0] == 0xcdc76e5c && state[7] == 0xc7112cd0);
    for (int round = 0; round < 2; round++) {
        message[state[0] % sizeof message] ^= state[1];
        digest(state, message, sizeof message);
        for (int i = 0; i < 8; i++) mix(state[i]);
    }
}
