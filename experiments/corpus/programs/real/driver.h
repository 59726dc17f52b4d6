// What the drivers of the real C programs share: timing marks, checks, and input that is the same everywhere.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((import_module("bench"), import_name("start"))) void bench_start(void);
__attribute__((import_module("bench"), import_name("end"))) void bench_end(void);

static inline void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static inline uint32_t random_below(uint32_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % bound;
}

// FNV-1a, continuing from `hash`.
static inline uint32_t hash_bytes(uint32_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619u;
    return hash;
}

// One of some thousands of words, the common ones far more often, as in prose.
static inline const char *random_word(void) {
    enum { WORDS = 4096 };
    static char words[WORDS][12];
    char *word = words[random_below(1 + random_below(1 + random_below(WORDS)))];
    if (!word[0]) {
        for (int i = 0, length = 2 + random_below(9); i < length; i++)
            word[i] = i % 2 ? "aeeiou"[random_below(6)] : "bcddfghllmnnprrsstttvw"[random_below(22)];
    }
    return word;
}

static inline char *random_text(size_t size) {
    char *text = malloc(size + 16);
    for (char *end = text; end < text + size; *end++ = random_below(12) ? ' ' : '\n') end = stpcpy(end, random_word());
    return text;
}

// Either direction of a compressor. It returns the size of its output.
typedef size_t Codec(char *output, size_t capacity, char *input, size_t size, int level);

// Compresses and restores `size` bytes of text at each level, and prints the compressed form's size and hash.
static inline void round_trips(Codec *pack, Codec *unpack, size_t size, const int *levels, int level_count) {
    char *text = random_text(size), *packed = malloc(2 * size), *restored = malloc(size);
    bench_start();
    for (int i = 0; i < level_count; i++) {
        size_t packed_size = pack(packed, 2 * size, text, size, levels[i]);
        require(unpack(restored, size, packed, packed_size, levels[i]) == size, "the size is restored");
        require(memcmp(text, restored, size) == 0, "the text is restored");
        printf("level %d: %zu bytes, hash %08x\n", levels[i], packed_size, hash_bytes(1, packed, packed_size));
    }
    bench_end();
}
