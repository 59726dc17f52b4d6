// An open-addressed table of 64-bit keys with backward-shift deletion, checked against a plain array.
#define CHECKSUM 0x385add27
#include "kernel.h"

enum { CAPACITY = 1 << 15, KEYS = 36000, OPERATIONS = 1000000 };

typedef struct {
    uint64_t key;
    uint32_t count;
} Slot;

static Slot slots[CAPACITY];

static uint32_t home(uint64_t key) {
    key = (key ^ key >> 31) * 0x9E3779B97F4A7C15;
    return (key ^ key >> 29) % CAPACITY;
}

// The slot that holds `key`, or the empty one where it belongs.
static Slot *find(uint64_t key) {
    uint32_t at = home(key);
    while (slots[at].count && slots[at].key != key) at = (at + 1) % CAPACITY;
    return &slots[at];
}

static void erase(Slot *slot) {
    uint32_t gap = slot - slots;
    for (uint32_t at = (gap + 1) % CAPACITY; slots[at].count; at = (at + 1) % CAPACITY) {
        if ((at - home(slots[at].key)) % CAPACITY < (at - gap) % CAPACITY) continue;
        slots[gap] = slots[at];
        gap = at;
    }
    slots[gap].count = 0;
}

static void run(void) {
    static uint32_t counts[KEYS];
    for (int i = 0; i < OPERATIONS; i++) {
        uint32_t index = random_below(KEYS);
        uint64_t key = index * 0x100000001B3ull;
        Slot *slot = find(key);
        require(slot->count == counts[index]);
        if (random_below(5) < 3) {
            slot->key = key;
            slot->count++, counts[index]++;
        } else if (slot->count) {
            erase(slot);
            counts[index] = 0;
        }
    }
    for (int i = 0; i < CAPACITY; i++) mix(slots[i].count);
}
