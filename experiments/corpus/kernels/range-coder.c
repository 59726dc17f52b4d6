// A binary arithmetic coder under an adaptive model of the previous byte, and its inverse.
#define CHECKSUM 0xe6eb8bb4
#include "kernel.h"

enum { SIZE = 300000, PRECISION = 12, ADAPTATION = 4 };

static uint8_t text[SIZE], packed[SIZE + 4];
static uint16_t odds[256][256];

typedef struct {
    uint32_t low, high, window;
    uint8_t *next;
} Coder;

static Coder start(void) {
    for (int context = 0; context < 256; context++)
        for (int node = 0; node < 256; node++) odds[context][node] = 1 << (PRECISION - 1);
    return (Coder){0, UINT32_MAX, 0, packed};
}

static uint32_t split(const Coder *coder, uint16_t one) {
    return coder->low + (uint32_t)((uint64_t)(coder->high - coder->low) * one >> PRECISION);
}

static void narrow(Coder *coder, uint16_t *one, uint32_t middle, int bit) {
    if (bit) coder->high = middle, *one += ((1 << PRECISION) - *one) >> ADAPTATION;
    else coder->low = middle + 1, *one -= *one >> ADAPTATION;
}

static int top_byte_is_settled(const Coder *coder) { return (coder->low ^ coder->high) >> 24 == 0; }

static void shift(Coder *coder) { coder->low <<= 8, coder->high = coder->high << 8 | 255; }

static void encode(Coder *coder, uint16_t *tree, int byte) {
    for (int position = 7, node = 1; position >= 0; position--) {
        int bit = byte >> position & 1;
        narrow(coder, &tree[node], split(coder, tree[node]), bit);
        for (; top_byte_is_settled(coder); shift(coder)) *coder->next++ = coder->low >> 24;
        node = 2 * node + bit;
    }
}

static int decode(Coder *coder, uint16_t *tree) {
    int node = 1;
    while (node < 256) {
        uint32_t middle = split(coder, tree[node]);
        int bit = coder->window <= middle;
        narrow(coder, &tree[node], middle, bit);
        for (; top_byte_is_settled(coder); shift(coder)) coder->window = coder->window << 8 | *coder->next++;
        node = 2 * node + bit;
    }
    return node - 256;
}

static void run(void) {
    random_text(text, SIZE);
    Coder coder = start();
    for (int i = 0; i < SIZE; i++) encode(&coder, odds[i ? text[i - 1] : 0], text[i]);
    for (int i = 0; i < 4; i++, shift(&coder)) *coder.next++ = coder.low >> 24;
    for (const uint8_t *byte = packed; byte < coder.next; byte++) mix(*byte);

    coder = start();
    for (int i = 0; i < 4; i++) coder.window = coder.window << 8 | *coder.next++;
    for (int i = 0; i < SIZE; i++) require(decode(&coder, odds[i ? text[i - 1] : 0]) == text[i]);
}
