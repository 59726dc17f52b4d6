// Turns a Csmith program into a module without imports, whose one function returns the checksum.
#include <stdio.h>
#define printf(...) 0
#include <csmith.h>
#define platform_main_end(checksum, verbose) return (checksum)
#define main __attribute__((export_name("run"))) run
#include "program.c"
