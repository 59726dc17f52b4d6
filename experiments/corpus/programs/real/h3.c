// Covers regions of the globe with hexagons, and then compacts them, outlines them and walks between them.
#include <h3api.h>
#include <math.h>

#include "driver.h"

enum { RESOLUTION = 7, CORNERS = 9 };

static uint32_t hash = 1;

// Removes the gaps that H3 leaves in its results.
static int64_t close_up(H3Index *cells, int64_t size) {
    int64_t count = 0;
    for (int64_t i = 0; i < size; i++)
        if (cells[i]) cells[count++] = cells[i];
    hash = hash_bytes(hash, cells, count * sizeof *cells);
    return count;
}

static void survey(LatLng centre) {
    LatLng corners[CORNERS];
    for (int i = 0; i < CORNERS; i++) {
        double radius = 0.004 + random_below(1000) * 8e-6, angle = i * 2 * M_PI / CORNERS;
        corners[i] = (LatLng){centre.lat + radius * sin(angle), centre.lng + radius * cos(angle)};
    }
    GeoPolygon region = {.geoloop = {CORNERS, corners}};
    int64_t size, restored;
    require(!maxPolygonToCellsSize(&region, RESOLUTION, 0, &size), "maxPolygonToCellsSize");
    H3Index *cells = calloc(size, sizeof *cells), *other = calloc(size, sizeof *other);
    require(!polygonToCells(&region, RESOLUTION, 0, cells), "polygonToCells");
    int64_t count = close_up(cells, size);

    require(!compactCells(cells, other, count), "compactCells");
    int64_t compact = close_up(other, count);
    require(!uncompactCellsSize(other, compact, RESOLUTION, &restored) && restored == count, "compaction keeps the area");

    double area = 0;
    int64_t steps = 0;
    for (int64_t i = 0; i < count; i++) {
        LatLng middle;
        H3Index found;
        double own;
        int64_t distance;
        require(!cellToLatLng(cells[i], &middle) && !latLngToCell(&middle, RESOLUTION, &found), "cellToLatLng");
        require(found == cells[i] && !cellAreaKm2(found, &own), "a cell holds its centre");
        area += own;
        if (!gridDistance(cells[0], found, &distance)) steps += distance;
    }

    LinkedGeoPolygon outline;
    int vertices = 0;
    require(!cellsToLinkedMultiPolygon(cells, count, &outline), "cellsToLinkedMultiPolygon");
    for (LinkedLatLng *vertex = outline.first->first; vertex; vertex = vertex->next) vertices++;
    destroyLinkedMultiPolygon(&outline);
    printf("%lld cells in %lld, %.3f km2, %d vertices, %lld steps\n", count, compact, area, vertices, steps);
    free(cells);
    free(other);
}

int main(void) {
    bench_start();
    for (int i = 0; i < 8; i++) survey((LatLng){-0.9 + 0.25 * i, -2.5 + 0.7 * i});
    bench_end();
    printf("hash %08x\n", hash);
}
