#include <zstd.h>

#include "driver.h"

static size_t pack(char *output, size_t capacity, char *input, size_t size, int level) {
    size_t written = ZSTD_compress(output, capacity, input, size, level);
    require(!ZSTD_isError(written), "ZSTD_compress");
    return written;
}

static size_t unpack(char *output, size_t capacity, char *input, size_t size, int level) {
    return ZSTD_decompress(output, capacity, input, size);
}

int main(void) { round_trips(pack, unpack, 600000, (int[]){-1, 1, 3, 5, 9, 16}, 6); }
