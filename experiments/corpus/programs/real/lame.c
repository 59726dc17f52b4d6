// Encodes a tune of plucked strings as MP3, at a constant and at a variable bit rate.
#include <lame.h>

#include "driver.h"

enum { RATE = 44100, SAMPLES = 3 * RATE, NOTE = RATE / 6 };

static short channels[2][SAMPLES];

// Karplus and Strong: noise, averaged again and again with itself one period earlier.
static void pluck(short *samples) {
    int period = 60 + random_below(300);
    for (int i = 0; i < NOTE; i++)
        samples[i] = i <= period ? (int)random_below(24000) - 12000 : (samples[i - period] + samples[i - period - 1]) / 2;
}

int main(void) {
    static unsigned char encoded[2 * SAMPLES];
    for (int start = 0; start < SAMPLES; start += NOTE) pluck(channels[0] + start), pluck(channels[1] + start);
    bench_start();
    for (int is_variable = 0; is_variable < 2; is_variable++) {
        lame_t lame = lame_init();
        lame_set_in_samplerate(lame, RATE);
        lame_set_VBR(lame, is_variable ? vbr_default : vbr_off);
        lame_set_bWriteVbrTag(lame, 0);
        require(lame_init_params(lame) == 0, "lame_init_params");
        int size = lame_encode_buffer(lame, channels[0], channels[1], SAMPLES, encoded, sizeof encoded);
        require(size > 0 && encoded[0] == 0xff, "the stream starts with a frame");
        size += lame_encode_flush(lame, encoded + size, sizeof encoded - size);
        require(lame_get_frameNum(lame) * lame_get_framesize(lame) >= SAMPLES, "every sample is encoded");
        printf("%d frames, %d bytes, hash %08x\n", lame_get_frameNum(lame), size, hash_bytes(1, encoded, size));
        lame_close(lame);
    }
    bench_end();
}
