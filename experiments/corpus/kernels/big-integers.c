// Long multiplication and division: a factorial by a product tree, turned into decimal and divided back to one.
#define CHECKSUM 0x425ff4f8
#include "kernel.h"

enum { N = 6400, LIMBS = 4096 };

typedef struct {
    int size;
    uint32_t *limbs;
} Big;

static uint32_t pool[24 * LIMBS], *pool_top = pool;

static Big allocate(int size) {
    require(pool_top + size <= pool + COUNT(pool));
    return (Big){size, (pool_top += size) - size};
}

static void trim(Big *n) {
    while (n->size > 0 && n->limbs[n->size - 1] == 0) n->size--;
}

static Big multiply(Big a, Big b) {
    Big product = allocate(a.size + b.size);
    for (int i = 0; i < a.size; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < b.size; j++, carry >>= 32) {
            carry += (uint64_t)a.limbs[i] * b.limbs[j] + product.limbs[i + j];
            product.limbs[i + j] = carry;
        }
        product.limbs[i + b.size] = carry;
    }
    trim(&product);
    return product;
}

static Big product_of_range(uint32_t first, uint32_t last) {
    uint32_t middle = (first + last) / 2;
    if (first < last) return multiply(product_of_range(first, middle), product_of_range(middle + 1, last));
    Big leaf = allocate(1);
    leaf.limbs[0] = first;
    return leaf;
}

// Returns the remainder.
static inline uint32_t divide(Big *n, uint32_t divisor) {
    uint64_t rest = 0;
    for (int i = n->size - 1; i >= 0; i--) {
        rest = rest << 32 | n->limbs[i];
        n->limbs[i] = rest / divisor;
        rest %= divisor;
    }
    trim(n);
    return rest;
}

static void run(void) {
    Big factorial = product_of_range(1, N), copy = multiply(factorial, product_of_range(1, 1));
    uint32_t digit_sum = 0;
    while (copy.size > 0) {
        uint32_t digits = divide(&copy, 1000000000);
        for (mix(digits); digits > 0; digits /= 10) digit_sum += digits % 10;
    }
    require(digit_sum % 9 == 0);
    for (uint32_t n = N; n > 1; n -= 2) require(divide(&factorial, n * (n - 1)) == 0);
    require(factorial.size == 1 && factorial.limbs[0] == 1);
}
