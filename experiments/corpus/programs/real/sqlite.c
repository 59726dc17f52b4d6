// Fills, indexes, queries and updates a database in memory, and prints the answers.
#include <sqlite3.h>

#include "driver.h"

// A database in memory opens no file, but SQLite still wants an operating system to be registered.
static int no_randomness(sqlite3_vfs *vfs, int size, char *bytes) {
    memset(bytes, 0, size);
    return size;
}

int sqlite3_os_init(void) {
    static sqlite3_vfs vfs = {
        .iVersion = 1, .szOsFile = sizeof(sqlite3_file), .mxPathname = 64, .zName = "none", .xRandomness = no_randomness,
    };
    return sqlite3_vfs_register(&vfs, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }

static void word(sqlite3_context *context, int count, sqlite3_value **arguments) {
    sqlite3_result_text(context, random_word(), -1, SQLITE_STATIC);
}

static void below(sqlite3_context *context, int count, sqlite3_value **arguments) {
    sqlite3_result_int(context, random_below(sqlite3_value_int(arguments[0])));
}

static int print_row(void *user, int count, char **values, char **names) {
    for (int i = 0; i < count; i++) printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

static const char *const STATEMENTS[] = {
    "CREATE TABLE port(id INTEGER PRIMARY KEY, name TEXT, region INTEGER)",
    "CREATE TABLE cargo(id INTEGER PRIMARY KEY, port INTEGER, weight REAL, day INTEGER, note TEXT)",
    "WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < 1000)"
    " INSERT INTO port SELECT i, word() || ' ' || word(), below(12) FROM n",
    "WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
    " INSERT INTO cargo SELECT i, 1 + below(1000), below(40000) / 8.0, below(365), word() || ' ' || word() FROM n",
    "CREATE INDEX cargo_by_port ON cargo(port, day)",
    "CREATE INDEX cargo_by_note ON cargo(note)",
    "SELECT region, count(*), sum(weight), max(note) FROM cargo JOIN port ON port.id = cargo.port"
    " GROUP BY region ORDER BY 3 DESC LIMIT 4",
    "SELECT count(*), count(DISTINCT note) FROM cargo WHERE note LIKE '%t_r%' OR note GLOB '[b-d]e*'",
    "SELECT max(total) FROM (SELECT sum(weight) OVER (PARTITION BY port ORDER BY day, id ROWS 3 PRECEDING) AS total"
    " FROM cargo)",
    "SELECT name FROM port WHERE (SELECT avg(weight) FROM cargo WHERE cargo.port = port.id) > 3300 ORDER BY 1 LIMIT 3",
    "SELECT sum(json_extract(json_object('day', day, 'note', note), '$.day')) FROM cargo WHERE id % 4 = 0",
    "BEGIN; UPDATE cargo SET weight = weight * 2, note = upper(note) WHERE day % 5 = 0;"
    " DELETE FROM cargo WHERE id % 7 = 0; COMMIT",
    "SELECT count(*), printf('%.2f', avg(weight)), min(note), date('2000-01-01', max(day) || ' days') FROM cargo",
    "PRAGMA integrity_check",
};

int main(void) {
    sqlite3 *database;
    bench_start();
    require(sqlite3_open(":memory:", &database) == SQLITE_OK, "sqlite3_open");
    sqlite3_create_function(database, "word", 0, SQLITE_UTF8, NULL, word, NULL, NULL);
    sqlite3_create_function(database, "below", 1, SQLITE_UTF8, NULL, below, NULL, NULL);
    for (size_t i = 0; i < sizeof STATEMENTS / sizeof *STATEMENTS; i++) {
        int status = sqlite3_exec(database, STATEMENTS[i], print_row, NULL, NULL);
        require(status == SQLITE_OK, sqlite3_errmsg(database));
    }
    sqlite3_close(database);
    bench_end();
}
