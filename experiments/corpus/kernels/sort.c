// Quicksort through a comparison function, merge sort and radix sort, which must agree.
#define CHECKSUM 0x9a55a108
#include "kernel.h"

enum { SIZE = 90000 };

typedef int Order(uint32_t, uint32_t);

static int ascending(uint32_t a, uint32_t b) { return a < b; }
static int descending(uint32_t a, uint32_t b) { return a > b; }

static void quicksort(uint32_t *items, int count, Order *before) {
    while (count > 12) {
        uint32_t pivot = items[(count - 1) / 2];
        int low = -1, high = count;
        for (;;) {
            while (before(items[++low], pivot)) {}
            while (before(pivot, items[--high])) {}
            if (low >= high) break;
            uint32_t item = items[low];
            items[low] = items[high], items[high] = item;
        }
        quicksort(items, high + 1, before);
        items += high + 1, count -= high + 1;
    }
    for (int i = 1, at; i < count; i++) {
        uint32_t item = items[i];
        for (at = i; at > 0 && before(item, items[at - 1]); at--) items[at] = items[at - 1];
        items[at] = item;
    }
}

static void merge_sort(uint32_t *items, uint32_t *spare, int count) {
    if (count < 2) return;
    int half = count / 2, left = 0, right = half, out = 0;
    merge_sort(items, spare, half);
    merge_sort(items + half, spare, count - half);
    for (int i = 0; i < half; i++) spare[i] = items[i];
    while (left < half) items[out++] = right < count && items[right] < spare[left] ? items[right++] : spare[left++];
}

static void radix_pass(const uint32_t *from, uint32_t *to, int shift) {
    int starts[257] = {0};
    for (int i = 0; i < SIZE; i++) starts[(from[i] >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (int i = 0; i < SIZE; i++) to[starts[from[i] >> shift & 255]++] = from[i];
}

static void run(void) {
    static uint32_t quick[SIZE], merged[SIZE], radix[SIZE], spare[SIZE];
    for (int i = 0; i < SIZE; i++) {
        uint32_t value = random32();
        quick[i] = merged[i] = radix[i] = value >> random_below(16);
    }
    quicksort(quick, SIZE, descending);
    quicksort(quick, SIZE, ascending);
    merge_sort(merged, spare, SIZE);
    for (int shift = 0; shift < 32; shift += 16) {
        radix_pass(radix, spare, shift);
        radix_pass(spare, radix, shift + 8);
    }
    for (int i = 0; i < SIZE; i++) {
        require(quick[i] == merged[i] && merged[i] == radix[i] && (i == 0 || radix[i - 1] <= radix[i]));
        mix(radix[i]);
    }
}
