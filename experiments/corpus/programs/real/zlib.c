#include <zlib.h>

#include "driver.h"

static size_t pack(char *output, size_t capacity, char *input, size_t size, int level) {
    uLongf written = capacity;
    require(compress2((Bytef *)output, &written, (Bytef *)input, size, level) == Z_OK, "compress2");
    return written;
}

static size_t unpack(char *output, size_t capacity, char *input, size_t size, int level) {
    uLongf written = capacity;
    require(uncompress((Bytef *)output, &written, (Bytef *)input, size) == Z_OK, "uncompress");
    return written;
}

int main(void) { round_trips(pack, unpack, 600000, (int[]){1, 6, 9}, 3); }
