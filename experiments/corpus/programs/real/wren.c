// Interprets the Wren program on standard input.
#include <wren.h>

#include "driver.h"

static void on_write(WrenVM *vm, const char *text) { fputs(text, stdout); }

static void on_error(WrenVM *vm, WrenErrorType type, const char *module, int line, const char *message) {
    fprintf(stderr, "line %d: %s\n", line, message);
}

int main(void) {
    static char source[1 << 16];
    fread(source, 1, sizeof source - 1, stdin);
    WrenConfiguration configuration;
    wrenInitConfiguration(&configuration);
    configuration.writeFn = on_write;
    configuration.errorFn = on_error;
    configuration.initialHeapSize = 1 << 20;
    bench_start();
    WrenVM *vm = wrenNewVM(&configuration);
    require(wrenInterpret(vm, "main", source) == WREN_RESULT_SUCCESS, "the program runs");
    wrenFreeVM(vm);
    bench_end();
}
