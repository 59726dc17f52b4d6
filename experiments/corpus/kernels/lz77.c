// Sliding-window compression with hash chains, and its inverse.
#define CHECKSUM 0x113df245
#include "kernel.h"

enum { SIZE = 1000000, WINDOW = 1 << 15, SHORTEST = 4, LONGEST = 255, TRIES = 24, BUCKETS = 1 << 14 };

static uint8_t text[SIZE], packed[2 * SIZE], restored[SIZE];
static int latest[BUCKETS], earlier[WINDOW];

static uint32_t bucket(int at) {
    return (text[at] | text[at + 1] << 8 | text[at + 2] << 16 | (uint32_t)text[at + 3] << 24) * 2654435761u >> 18;
}

static int longest_match(int at, int *distance) {
    int best = 0, limit = SIZE - at < LONGEST ? SIZE - at : LONGEST;
    if (limit < SHORTEST) return 0;
    int candidate = latest[bucket(at)];
    for (int tries = TRIES; tries > 0 && candidate > 0 && at - candidate < WINDOW; tries--) {
        int length = 0;
        while (length < limit && text[candidate + length] == text[at + length]) length++;
        if (length > best) best = length, *distance = at - candidate;
        candidate = earlier[candidate % WINDOW];
    }
    return best;
}

// A literal is its own 7-bit byte. A match is a distance in two bytes, with the top bit set, and a length.
static int compress(void) {
    int size = 0;
    for (int at = 0; at < SIZE;) {
        int distance = 0, length = longest_match(at, &distance);
        if (length >= SHORTEST) {
            packed[size++] = 0x80 | distance >> 8;
            packed[size++] = distance;
            packed[size++] = length;
        } else {
            packed[size++] = text[at];
            length = 1;
        }
        for (; length > 0; length--, at++) {
            if (at + SHORTEST > SIZE) continue;
            earlier[at % WINDOW] = latest[bucket(at)];
            latest[bucket(at)] = at;
        }
    }
    return size;
}

static int expand(const uint8_t *in, const uint8_t *end) {
    uint8_t *out = restored;
    while (in < end) {
        if (*in < 0x80) {
            *out++ = *in++;
            continue;
        }
        int distance = (in[0] & 0x7F) << 8 | in[1];
        for (int length = in[2]; length > 0; length--, out++) *out = out[-distance];
        in += 3;
    }
    return out - restored;
}

static void run(void) {
    random_text(text, SIZE);
    int size = compress();
    require(size < SIZE && expand(packed, packed + size) == SIZE);
    for (int i = 0; i < SIZE; i++) require(restored[i] == text[i]);
    for (int i = 0; i < size; i++) mix(packed[i]);
}
