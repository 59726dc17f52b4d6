#include <lz4.h>
#include <lz4hc.h>

#include "driver.h"

// A level below 1 selects the fast compressor, with that much acceleration.
static size_t pack(char *output, size_t capacity, char *input, size_t size, int level) {
    if (level < 1) return LZ4_compress_fast(input, output, size, capacity, 1 - level);
    return LZ4_compress_HC(input, output, size, capacity, level);
}

static size_t unpack(char *output, size_t capacity, char *input, size_t size, int level) {
    return LZ4_decompress_safe(input, output, size, capacity);
}

int main(void) { round_trips(pack, unpack, 1000000, (int[]){-3, -1, 0, 2, 4, 10}, 6); }
