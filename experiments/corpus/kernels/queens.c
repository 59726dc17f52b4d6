// Backtracking over bit sets: counts the ways to place queens, and the tours of a knight on a small board.
#define CHECKSUM 0x8d3556be
#include "kernel.h"

static uint32_t count_queens(uint32_t all, uint32_t columns, uint32_t rising, uint32_t falling) {
    if (columns == all) return 1;
    uint32_t count = 0;
    for (uint32_t open = all & ~(columns | rising | falling); open; open &= open - 1) {
        uint32_t queen = open & -open;
        count += count_queens(all, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
    }
    return count;
}

enum { SIDE = 5, SQUARES = SIDE * SIDE };

static uint64_t knight_moves[SQUARES];

static uint32_t count_tours(int square, uint64_t visited) {
    visited |= 1ull << square;
    if (__builtin_popcountll(visited) == SQUARES) return 1;
    uint32_t count = 0;
    for (uint64_t open = knight_moves[square] & ~visited; open; open &= open - 1)
        count += count_tours(__builtin_ctzll(open), visited);
    return count;
}

static void run(void) {
    static const uint32_t SOLUTIONS[] = {1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200};
    for (int size = 0; size < COUNT(SOLUTIONS); size++) {
        uint32_t count = count_queens((1u << size) - 1, 0, 0, 0);
        require(count == SOLUTIONS[size]);
        mix(count);
    }
    for (int from = 0; from < SQUARES; from++) {
        for (int to = 0; to < SQUARES; to++) {
            int across = from % SIDE - to % SIDE, down = from / SIDE - to / SIDE;
            if (across * across + down * down == 5) knight_moves[from] |= 1ull << to;
        }
    }
    uint32_t from_corner = count_tours(0, 0);
    require(from_corner == count_tours(SQUARES - 1, 0));
    mix(from_corner);
}
