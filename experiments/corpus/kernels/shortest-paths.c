// Dijkstra's search with a binary heap. The distances are then checked edge by edge.
#define CHECKSUM 0x3717e4f0
#include "kernel.h"

enum { NODES = 20000, DEGREE = 6, SOURCES = 7 };

typedef struct {
    uint32_t node, cost;
} Edge;

static Edge edges[NODES][DEGREE], heap[NODES * DEGREE + 1];
static uint32_t distance[NODES];
static int heap_size;

static void push(Edge item) {
    int at = ++heap_size;
    for (; at > 1 && heap[at / 2].cost > item.cost; at /= 2) heap[at] = heap[at / 2];
    heap[at] = item;
}

static Edge pop(void) {
    Edge least = heap[1], last = heap[heap_size--];
    int at = 1;
    for (int child; (child = 2 * at) <= heap_size; at = child) {
        if (child < heap_size && heap[child + 1].cost < heap[child].cost) child++;
        if (heap[child].cost >= last.cost) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

static void search(uint32_t source) {
    for (int node = 0; node < NODES; node++) distance[node] = UINT32_MAX;
    distance[source] = 0;
    push((Edge){source, 0});
    while (heap_size > 0) {
        Edge nearest = pop();
        if (nearest.cost > distance[nearest.node]) continue;
        for (const Edge *edge = edges[nearest.node]; edge < edges[nearest.node] + DEGREE; edge++) {
            uint32_t cost = nearest.cost + edge->cost;
            if (cost < distance[edge->node]) push((Edge){edge->node, distance[edge->node] = cost});
        }
    }
}

// Distances are right if no edge offers a short cut and some edge accounts for each.
static void check(uint32_t source) {
    uint8_t accounted[NODES] = {0};
    for (int node = 0; node < NODES; node++) {
        for (const Edge *edge = edges[node]; edge < edges[node] + DEGREE; edge++) {
            require(distance[edge->node] <= distance[node] + edge->cost);
            accounted[edge->node] |= distance[edge->node] == distance[node] + edge->cost;
        }
    }
    for (uint32_t node = 0; node < NODES; node++) {
        require(accounted[node] || node == source);
        mix(distance[node]);
    }
}

static void run(void) {
    for (int node = 0; node < NODES; node++) {
        for (int i = 0; i < DEGREE; i++) {
            edges[node][i].node = i ? random_below(NODES) : (node + 1) % NODES;
            edges[node][i].cost = 1 + random_below(1000);
        }
    }
    for (int source = 0; source < SOURCES; source++) {
        search(source);
        check(source);
    }
}
