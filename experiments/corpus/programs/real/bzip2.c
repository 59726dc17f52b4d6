#include <bzlib.h>

#include "driver.h"

void bz_internal_error(int code) { require(0, "an assertion of bzip2"); }

static size_t pack(char *output, size_t capacity, char *input, size_t size, int level) {
    unsigned written = capacity;
    require(BZ2_bzBuffToBuffCompress(output, &written, input, size, level, 0, 0) == BZ_OK, "compress");
    return written;
}

static size_t unpack(char *output, size_t capacity, char *input, size_t size, int level) {
    unsigned written = capacity;
    require(BZ2_bzBuffToBuffDecompress(output, &written, input, size, 0, 0) == BZ_OK, "decompress");
    return written;
}

int main(void) { round_trips(pack, unpack, 500000, (int[]){1, 9}, 2); }
