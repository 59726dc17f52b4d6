// The integer work of a video encoder: converts colour to brightness, finds where each block has moved, sharpens the
// picture and counts its edges. The search must find the motion that the frames were drawn with.
#define CHECKSUM 0xf74a469b
#include "../kernel.h"

enum { WIDTH = 320, HEIGHT = 192, FRAMES = 24, BLOCK = 16, REACH = 6, MARGIN = 2 * BLOCK };

typedef uint8_t Plane[HEIGHT][WIDTH];

static uint8_t scene[HEIGHT + MARGIN][WIDTH + MARGIN][3];
static Plane still, moved, sharp;

#ifdef __wasm_simd128__
#include <wasm_simd128.h>

// The 16 bytes of one colour among 48.
#define COLOUR(c, first, second, third)                                                                                \
    wasm_i8x16_shuffle(wasm_i8x16_shuffle(first, second, c, c + 3, c + 6, c + 9, c + 12, c + 15, c + 18, c + 21,       \
                                          c + 24, c + 27, (c + 30) % 32, 0, 0, 0, 0, 0),                               \
                       third, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, c == 2 ? 16 : 10, c + 17, c + 20, c + 23, c + 26, c + 29)
#define WEIGH(multiply)                                                                                                \
    wasm_u16x8_shr(wasm_i16x8_add(wasm_i16x8_add(multiply(red, wasm_u8x16_splat(77)),                                  \
                                                 multiply(green, wasm_u8x16_splat(150))),                              \
                                  multiply(blue, wasm_u8x16_splat(29))),                                               \
                   8)

static void brighten(uint8_t *to, const uint8_t *colours) {
    v128_t first = wasm_v128_load(colours), second = wasm_v128_load(colours + 16), third = wasm_v128_load(colours + 32);
    v128_t red = COLOUR(0, first, second, third), green = COLOUR(1, first, second, third);
    v128_t blue = COLOUR(2, first, second, third);
    v128_t low = WEIGH(wasm_u16x8_extmul_low_u8x16), high = WEIGH(wasm_u16x8_extmul_high_u8x16);
    wasm_v128_store(to, wasm_u8x16_narrow_i16x8(low, high));
}

static v128_t gaps(const uint8_t *first, const uint8_t *second) {
    v128_t a = wasm_v128_load(first), b = wasm_v128_load(second);
    return wasm_v128_or(wasm_u8x16_sub_sat(a, b), wasm_u8x16_sub_sat(b, a));
}

static int difference(const uint8_t *a, const uint8_t *b) {
    v128_t sums = wasm_i16x8_splat(0);
    for (int y = 0; y < BLOCK; y++)
        sums = wasm_i16x8_add(sums, wasm_u16x8_extadd_pairwise_u8x16(gaps(a + y * WIDTH, b + y * WIDTH)));
    sums = wasm_i32x4_dot_i16x8(sums, wasm_i16x8_splat(1));
    sums = wasm_i32x4_add(sums, wasm_i32x4_shuffle(sums, sums, 2, 3, 0, 1));
    return wasm_i32x4_extract_lane(sums, 0) + wasm_i32x4_extract_lane(sums, 1);
}

static v128_t sharpen_half(const uint8_t *from) {
    v128_t across = wasm_i16x8_add(wasm_u16x8_load8x8(from - 1), wasm_u16x8_load8x8(from + 1));
    v128_t down = wasm_i16x8_add(wasm_u16x8_load8x8(from - WIDTH), wasm_u16x8_load8x8(from + WIDTH));
    v128_t around = wasm_i16x8_add(across, down), centre = wasm_u16x8_load8x8(from);
    return wasm_i16x8_add(centre, wasm_i16x8_shr(wasm_i16x8_sub(wasm_i16x8_shl(centre, 2), around), 1));
}

static void sharpen(uint8_t *to, const uint8_t *from) {
    wasm_v128_store(to, wasm_u8x16_narrow_i16x8(sharpen_half(from), sharpen_half(from + 8)));
}

static uint32_t edges(const uint8_t *row) {
    return wasm_i8x16_bitmask(wasm_u8x16_gt(gaps(row, row + 1), wasm_u8x16_splat(40)));
}
#else
static void brighten(uint8_t *to, const uint8_t *colours) {
    for (int x = 0; x < BLOCK; x++, colours += 3) to[x] = (77 * colours[0] + 150 * colours[1] + 29 * colours[2]) >> 8;
}

static int difference(const uint8_t *a, const uint8_t *b) {
    int sum = 0;
    for (int y = 0; y < BLOCK; y++)
        for (int x = 0; x < BLOCK; x++) sum += abs(a[y * WIDTH + x] - b[y * WIDTH + x]);
    return sum;
}

static void sharpen(uint8_t *to, const uint8_t *from) {
    for (int x = 0; x < BLOCK; x++) {
        int value = from[x] + ((4 * from[x] - from[x - 1] - from[x + 1] - from[x - WIDTH] - from[x + WIDTH]) >> 1);
        to[x] = value < 0 ? 0 : value > 255 ? 255 : value;
    }
}

static uint32_t edges(const uint8_t *row) {
    uint32_t bits = 0;
    for (int x = 0; x < BLOCK; x++) bits |= (abs(row[x] - row[x + 1]) > 40) << x;
    return bits;
}
#endif

static void film(Plane plane, int across, int down) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x += BLOCK) brighten(&plane[y][x], scene[BLOCK + y + down][BLOCK + x + across]);
}

static void follow(int x, int y, int across, int down) {
    int least = INT32_MAX, best_across = 0, best_down = 0, total = 0;
    for (int i = -REACH; i <= REACH; i++) {
        for (int j = -REACH; j <= REACH; j++) {
            int cost = difference(&moved[y][x], &still[y + i][x + j]);
            if (cost < least) least = cost, best_down = i, best_across = j;
            total += cost;
        }
    }
    require(least == 0 && best_across == across && best_down == down);
    mix(total);
}

static void run(void) {
    for (int y = 0; y < HEIGHT + MARGIN; y++)
        for (int x = 0; x < WIDTH + MARGIN; x++)
            for (int c = 0; c < 3; c++) scene[y][x][c] = x * (c + 1) + 2 * y + random_below(48);
    film(still, 0, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        int across = (int)random_below(2 * REACH + 1) - REACH, down = (int)random_below(2 * REACH + 1) - REACH;
        film(moved, across, down);
        for (int y = BLOCK; y < HEIGHT - BLOCK; y++) {
            for (int x = BLOCK; x < WIDTH - BLOCK; x += BLOCK) {
                if (y % BLOCK == 0) follow(x, y, across, down);
                sharpen(&sharp[y][x], &moved[y][x]);
            }
            for (int x = BLOCK; x < WIDTH - BLOCK; x += BLOCK) mix(edges(&sharp[y][x]));
        }
    }
}
