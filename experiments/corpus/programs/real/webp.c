// Encodes a picture without loss and at two qualities, and decodes it again.
#include <webp/decode.h>
#include <webp/encode.h>

#include "driver.h"

enum { WIDTH = 320, HEIGHT = 240, STRIDE = 3 * WIDTH };

static uint8_t picture[HEIGHT][WIDTH][3];

// Shaded discs on a gradient, with some grain.
static void paint(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) memcpy(picture[y][x], (uint8_t[]){x / 2, y, 200 - y / 2 + random_below(6)}, 3);
    for (int disc = 0; disc < 40; disc++) {
        int left = random_below(WIDTH), top = random_below(HEIGHT), radius = 5 + random_below(30);
        uint8_t colour[3];
        for (int c = 0; c < 3; c++) colour[c] = random_below(128);
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                int inside = radius * radius - (x - left) * (x - left) - (y - top) * (y - top);
                for (int c = 0; c < 3 && inside > 0; c++) picture[y][x][c] = colour[c] + inside * 127 / (radius * radius);
            }
        }
    }
}

int main(void) {
    paint();
    const uint8_t *original = &picture[0][0][0];
    bench_start();
    for (int quality = 100; quality > 0; quality -= 35) {
        uint8_t *encoded;
        size_t size = quality == 100 ? WebPEncodeLosslessRGB(original, WIDTH, HEIGHT, STRIDE, &encoded)
                                     : WebPEncodeRGB(original, WIDTH, HEIGHT, STRIDE, quality, &encoded);
        int width, height, error = 0;
        uint8_t *decoded = WebPDecodeRGB(encoded, size, &width, &height);
        require(decoded && width == WIDTH && height == HEIGHT, "the picture is decoded");
        for (size_t i = 0; i < sizeof picture; i++) error += abs(decoded[i] - original[i]);
        require(error <= (quality == 100 ? 0 : 8 * sizeof picture), "the picture is restored");
        printf("quality %d: %zu bytes, hash %08x, error %d\n", quality, size, hash_bytes(1, encoded, size), error);
        WebPFree(encoded);
        WebPFree(decoded);
    }
    bench_end();
}
