// Edit distance by dynamic programming over a table, checked against the bit-parallel method.
#define CHECKSUM 0x0f101888
#include "kernel.h"

enum { SHORT = 64, LONG = 400, PAIRS = 380 };

static int least(int a, int b) { return a < b ? a : b; }

static int by_table(const uint8_t *pattern, const uint8_t *text) {
    static int16_t table[SHORT + 1][LONG + 1];
    for (int j = 0; j <= LONG; j++) table[0][j] = j;
    for (int i = 1; i <= SHORT; i++) {
        table[i][0] = i;
        for (int j = 1; j <= LONG; j++) {
            int replace = table[i - 1][j - 1] + (pattern[i - 1] != text[j - 1]);
            table[i][j] = least(replace, 1 + least(table[i - 1][j], table[i][j - 1]));
        }
    }
    return table[SHORT][LONG];
}

// Keeps a column of the table as two sets: the rows where it rises by one and those where it falls.
static int by_bits(const uint8_t *pattern, const uint8_t *text) {
    uint64_t places[128] = {0}, rises = UINT64_MAX, falls = 0;
    for (int i = 0; i < SHORT; i++) places[pattern[i]] |= 1ull << i;
    int distance = SHORT;
    for (int j = 0; j < LONG; j++) {
        uint64_t equal = places[text[j]], same = (((equal & rises) + rises) ^ rises) | equal | falls;
        uint64_t grows = falls | ~(same | rises), shrinks = rises & same;
        distance += (int)(grows >> 63) - (int)(shrinks >> 63);
        grows = grows << 1 | 1;
        rises = shrinks << 1 | ~(same | grows);
        falls = grows & same;
    }
    return distance;
}

static void run(void) {
    uint8_t pattern[SHORT], text[LONG];
    for (int pair = 0; pair < PAIRS; pair++) {
        random_text(pattern, SHORT);
        random_text(text, LONG);
        int distance = by_table(pattern, text);
        require(distance == by_bits(pattern, text));
        mix(distance);
    }
}
