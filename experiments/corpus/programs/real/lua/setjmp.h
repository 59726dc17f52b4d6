// WASI has no long jumps. Lua makes one only to raise an error, which here ends the program.
#pragma once

#include <stdlib.h>

typedef int jmp_buf;
#define setjmp(buffer) 0
#define longjmp(buffer, value) abort()
