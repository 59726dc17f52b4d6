// Insertion into and removal from a balanced tree of linked nodes, checked against a plain array.
#define CHECKSUM 0x2153f4ae
#include "kernel.h"

enum { KEYS = 8192, OPERATIONS = 140000 };

typedef struct Node {
    struct Node *child[2];
    int key, height;
} Node;

static Node nodes[KEYS];
static uint8_t present[KEYS];

static int height(const Node *node) { return node ? node->height : 0; }

static Node *measure(Node *node) {
    int left = height(node->child[0]), right = height(node->child[1]);
    node->height = 1 + (left > right ? left : right);
    return node;
}

// Lifts the child on `side` above `node`.
static Node *rotate(Node *node, int side) {
    Node *lifted = node->child[side];
    node->child[side] = lifted->child[!side];
    lifted->child[!side] = measure(node);
    return measure(lifted);
}

static Node *balance(Node *node) {
    int lean = height(node->child[1]) - height(node->child[0]), side = lean > 0;
    if (lean >= -1 && lean <= 1) return measure(node);
    Node *heavy = node->child[side];
    if (height(heavy->child[!side]) > height(heavy->child[side])) node->child[side] = rotate(heavy, !side);
    return rotate(node, side);
}

static Node *insert(Node *node, int key) {
    if (!node) {
        nodes[key] = (Node){.key = key, .height = 1};
        return &nodes[key];
    }
    int side = key > node->key;
    node->child[side] = insert(node->child[side], key);
    return balance(node);
}

static Node *erase(Node *node, int key) {
    if (key != node->key) {
        int side = key > node->key;
        node->child[side] = erase(node->child[side], key);
        return balance(node);
    }
    Node *next = node->child[1];
    if (!next) return node->child[0];
    while (next->child[0]) next = next->child[0];
    next->child[1] = erase(node->child[1], next->key);
    next->child[0] = node->child[0];
    return balance(next);
}

// Checks order and balance, and returns the number of nodes.
static int check(const Node *node, int lowest, int highest) {
    if (!node) return 0;
    int lean = height(node->child[1]) - height(node->child[0]);
    require(present[node->key] && lowest <= node->key && node->key <= highest && lean * lean <= 1);
    mix(node->key * 32 + node->height);
    int left = check(node->child[0], lowest, node->key - 1);
    return left + 1 + check(node->child[1], node->key + 1, highest);
}

static void run(void) {
    Node *root = NULL;
    int count = 0;
    for (int i = 0; i < OPERATIONS; i++) {
        int key = random_below(KEYS);
        root = present[key] ? erase(root, key) : insert(root, key);
        count += (present[key] ^= 1) ? 1 : -1;
    }
    require(check(root, 0, KEYS - 1) == count);
}
