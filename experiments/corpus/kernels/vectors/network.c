// Floats in fours: a small neural network classifies the points of a fractal, and its outputs are rounded to bytes.
// The fractal must be symmetric, and the network must give the same for a batch in either order.
#define CHECKSUM 0x0d8ef0f4
#include "../kernel.h"

enum { SIDE = 192, DEPTH = 200, NEURONS = 48, LAYERS = 3, BATCH = SIDE };

typedef float Batch[NEURONS][BATCH];

static int32_t depths[SIDE][SIDE];
static float weights[LAYERS][NEURONS][NEURONS];

#ifdef __wasm_simd128__
#include <wasm_simd128.h>

// For four points in a row, how many steps each takes to escape.
static void escape(int32_t *to, int column, float imaginary) {
    v128_t columns = wasm_f32x4_convert_i32x4(wasm_i32x4_add(wasm_i32x4_splat(column), wasm_i32x4_const(0, 1, 2, 3)));
    v128_t real = wasm_f32x4_sub(wasm_f32x4_mul(columns, wasm_f32x4_splat(1.0f / 64)), wasm_f32x4_splat(2));
    v128_t x = real, y = wasm_f32x4_splat(imaginary), steps = wasm_i32x4_splat(0);
    for (int step = 0; step < DEPTH; step++) {
        v128_t xx = wasm_f32x4_mul(x, x), yy = wasm_f32x4_mul(y, y), xy = wasm_f32x4_mul(x, y);
        v128_t is_inside = wasm_f32x4_le(wasm_f32x4_add(xx, yy), wasm_f32x4_splat(4));
        if (!wasm_v128_any_true(is_inside)) break;
        steps = wasm_i32x4_sub(steps, is_inside);
        x = wasm_v128_bitselect(wasm_f32x4_add(wasm_f32x4_sub(xx, yy), real), x, is_inside);
        y = wasm_v128_bitselect(wasm_f32x4_add(wasm_f32x4_add(xy, xy), wasm_f32x4_splat(imaginary)), y, is_inside);
    }
    wasm_v128_store(to, steps);
}

// One neuron, for 16 members of the batch.
static void fire(float *to, const float *weight, const float *from) {
    v128_t sums[4] = {0};
    for (int i = 0; i < NEURONS; i++) {
        v128_t factor = wasm_v128_load32_splat(&weight[i]);
        for (int j = 0; j < 4; j++)
            sums[j] = wasm_f32x4_add(sums[j], wasm_f32x4_mul(factor, wasm_v128_load(from + i * BATCH + 4 * j)));
    }
    for (int j = 0; j < 4; j++) wasm_v128_store(to + 4 * j, wasm_f32x4_max(sums[j], wasm_f32x4_splat(0)));
}

// Four outputs, as a byte each.
static uint32_t quantise(const float *from) {
    v128_t root = wasm_f32x4_sqrt(wasm_v128_load(from));
    v128_t levels = wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_floor(wasm_f32x4_mul(root, wasm_f32x4_splat(40))));
    levels = wasm_i16x8_narrow_i32x4(levels, levels);
    return wasm_i32x4_extract_lane(wasm_u8x16_narrow_i16x8(levels, levels), 0);
}
#else
static void escape(int32_t *to, int column, float imaginary) {
    for (int i = 0; i < 4; i++) {
        float real = (column + i) * (1.0f / 64) - 2, x = real, y = imaginary;
        for (to[i] = 0; to[i] < DEPTH && x * x + y * y <= 4; to[i]++) {
            float xy = x * y;
            x = x * x - y * y + real, y = xy + xy + imaginary;
        }
    }
}

static void fire(float *to, const float *weight, const float *from) {
    for (int j = 0; j < 16; j++) {
        float sum = 0;
        for (int i = 0; i < NEURONS; i++) sum += weight[i] * from[i * BATCH + j];
        to[j] = sum > 0 ? sum : 0;
    }
}

static uint32_t quantise(const float *from) {
    uint32_t bytes = 0;
    for (int i = 0; i < 4; i++) {
        int level = __builtin_sqrtf(from[i]) * 40;
        bytes |= (uint32_t)(level > 255 ? 255 : level) << 8 * i;
    }
    return bytes;
}
#endif

// Each member of the batch sees a column of the picture, from row `top` on. Gives the last layer.
static Batch *classify(int top, int is_reversed) {
    static Batch layers[2][LAYERS + 1];
    Batch *layer = layers[is_reversed];
    for (int i = 0; i < NEURONS; i++)
        for (int j = 0; j < BATCH; j++) layer[0][i][is_reversed ? BATCH - 1 - j : j] = depths[top + i][j] * (1.0f / 16);
    for (int l = 0; l < LAYERS; l++)
        for (int j = 0; j < BATCH; j += 16)
            for (int i = 0; i < NEURONS; i++) fire(&layer[l + 1][i][j], weights[l][i], &layer[l][0][j]);
    return &layer[LAYERS];
}

static void run(void) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x += 4) escape(&depths[y][x], x, (y - (SIDE - 1) / 2.0f) / 64);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) require(depths[y][x] == depths[SIDE - 1 - y][x]);
    for (int l = 0; l < LAYERS; l++)
        for (int i = 0; i < NEURONS; i++)
            for (int j = 0; j < NEURONS; j++) weights[l][i][j] = random_signed() / 3;
    for (int top = 0; top + NEURONS <= SIDE; top += 3) {
        Batch *forwards = classify(top, 0), *backwards = classify(top, 1);
        for (int i = 0; i < NEURONS; i++) {
            for (int j = 0; j < BATCH; j += 4) {
                uint32_t bytes = quantise(&(*forwards)[i][j]);
                require(bytes == __builtin_bswap32(quantise(&(*backwards)[i][BATCH - 4 - j])));
                mix(bytes);
            }
        }
    }
}
