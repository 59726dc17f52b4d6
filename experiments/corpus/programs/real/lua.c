// Runs the Lua program on standard input.
#include <lauxlib.h>
#include <lualib.h>
#include <time.h>

#include "driver.h"

// Lua's libraries refer to the processor clock, which WASI lacks.
clock_t clock(void) { return 0; }

int main(void) {
    bench_start();
    lua_State *lua = luaL_newstate();
    luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, 1);
    luaL_requiref(lua, LUA_MATHLIBNAME, luaopen_math, 1);
    require(luaL_dofile(lua, NULL) == LUA_OK, "the Lua program runs");
    lua_close(lua);
    bench_end();
}
