// What every kernel shares. A kernel defines `run`, which does the work, checks it with `require` and feeds its
// results to `mix`. The same source builds natively, which is how the checksums are confirmed.
#pragma once

#include <stddef.h>
#include <stdint.h>

static void run(void);

#ifdef __wasm__
#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))
IMPORT("bench", "start") void bench_start(void);
IMPORT("bench", "end") void bench_end(void);
IMPORT("wasi_snapshot_preview1", "proc_exit") _Noreturn void exit(int status);
IMPORT("wasi_snapshot_preview1", "fd_write") int fd_write(int file, const void *buffers, int count, size_t *written);

static void write(int file, const char *text, size_t size) {
    struct { const char *text; size_t size; } buffer = {text, size};
    fd_write(file, &buffer, 1, &size);
}
#define ENTRY void _start(void)
#else
#include <stdlib.h>
#include <unistd.h>
#define bench_start()
#define bench_end()
#define ENTRY int main(void)
#endif

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define require(condition) ((condition) ? (void)0 : (write(2, #condition "\n", sizeof #condition), exit(1)))

static uint64_t random_state = 0x2545F4914F6CDD1D;

static inline uint32_t random32(void) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return random_state >> 32;
}

static inline uint32_t random_below(uint32_t bound) { return (uint64_t)random32() * bound >> 32; }

// From -1 up to 1.
static inline double random_signed(void) { return (int32_t)random32() / 2147483648.0; }

// Fills `text` with words, the common ones far more often, as in prose.
static inline void random_text(uint8_t *text, int size) {
    for (int i = 0; i < size;) {
        uint32_t word = (1 + random_below(1 + random_below(1 + random_below(2000)))) * 2654435761u;
        for (int length = 2 + word % 7; length > 0 && i < size; length--, word /= 13)
            text[i++] = "eeeettaaooiinnsshrdlcumwfgypb"[word % 29];
        if (i < size) text[i++] = ' ';
    }
}

static uint32_t checksum = 2166136261u;

static inline void mix(uint32_t value) { checksum = (checksum ^ value ^ checksum >> 15) * 16777619u; }

static inline void mix64(uint64_t value) {
    mix(value);
    mix(value >> 32);
}

static inline void mix_double(double value) {
    union { double value; uint64_t bits; } both = {value};
    mix64(both.bits);
}

ENTRY {
    bench_start();
    run();
    bench_end();
    char line[9];
    for (int i = 0; i < 8; i++) line[i] = "0123456789abcdef"[checksum >> (28 - 4 * i) & 15];
    line[8] = '\n';
    write(1, line, sizeof line);
    require(checksum == CHECKSUM);
}
