// Draws shaded discs, blurs them directly and with separate passes, which must agree, and dithers the result.
#define CHECKSUM 0x0c07cb14
#include "kernel.h"

enum { WIDTH = 384, HEIGHT = 256, FRAMES = 6 };

typedef uint8_t Image[HEIGHT][WIDTH];

static Image picture, blurred;
static const int WEIGHTS[5] = {1, 4, 6, 4, 1};

static int clamp(int value, int highest) { return value < 0 ? 0 : value > highest ? highest : value; }

static void draw_disc(int centre_x, int centre_y, int radius) {
    for (int y = clamp(centre_y - radius, HEIGHT); y < clamp(centre_y + radius, HEIGHT); y++) {
        for (int x = clamp(centre_x - radius, WIDTH); x < clamp(centre_x + radius, WIDTH); x++) {
            float across = (float)(x - centre_x) / radius, down = (float)(y - centre_y) / radius;
            float depth = 1 - across * across - down * down;
            if (depth > 0) picture[y][x] = clamp((int)(220 * __builtin_sqrtf(depth) - 70 * (across + down)), 255);
        }
    }
}

static void blur(void) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int sum = 0;
            for (int i = 0; i < 5; i++)
                for (int j = 0; j < 5; j++)
                    sum += WEIGHTS[i] * WEIGHTS[j] * picture[clamp(y + i - 2, HEIGHT - 1)][clamp(x + j - 2, WIDTH - 1)];
            blurred[y][x] = (sum + 128) / 256;
        }
    }
}

static void check_blur(void) {
    uint16_t columns[WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            columns[x] = 0;
            for (int i = 0; i < 5; i++) columns[x] += WEIGHTS[i] * picture[clamp(y + i - 2, HEIGHT - 1)][x];
        }
        for (int x = 0; x < WIDTH; x++) {
            int sum = 0;
            for (int j = 0; j < 5; j++) sum += WEIGHTS[j] * columns[clamp(x + j - 2, WIDTH - 1)];
            require(blurred[y][x] == (sum + 128) / 256);
        }
    }
}

// Rounds each pixel to black or white, and spreads the error to the right and below.
static void dither(void) {
    int16_t below[WIDTH] = {0};
    for (int y = 0; y < HEIGHT; y++) {
        uint32_t bits = 0;
        for (int x = 0, right = 0; x < WIDTH; x++) {
            int wanted = blurred[y][x] + right + below[x], white = wanted > 127, error = wanted - 255 * white;
            right = error * 4 / 7, below[x] = error - right;
            bits = bits << 1 | white;
            if (x % 32 == 31) mix(bits);
        }
    }
}

static void run(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int disc = 0; disc < 30; disc++) {
            int x = random_below(WIDTH), y = random_below(HEIGHT);
            draw_disc(x, y, 8 + random_below(50));
        }
        blur();
        check_blur();
        dither();
    }
}
