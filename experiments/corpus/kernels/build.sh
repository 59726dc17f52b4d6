#!/bin/sh
# Rebuilds the embedded modules from the C sources beside this script. Each source is first built and run natively,
# so that its checksum is confirmed by something other than a WebAssembly engine.
# Needs cc, clang and lld. With arguments, builds only those sources.
set -eu
cd "$(dirname "$0")"
unset CCC_OVERRIDE_OPTIONS COMPILER_PATH CPATH C_INCLUDE_PATH LIBRARY_PATH
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
native=$scratch/native
[ $# -gt 0 ] || set -- *.c
for source; do
    cc -O1 -ffp-contract=off -o "$native" "$source" -lm
    printf '%s: ' "$source"
    "$native"
    for level in O0 O2; do
        clang --target=wasm32 -$level -Wall -ffp-contract=off -mbulk-memory -msign-ext -mnontrapping-fptoint \
            -c -o "$scratch/kernel.o" "$source"
        # Given a level to link at, clang would run any wasm-opt that it finds.
        clang --target=wasm32 -nostdlib -Wl,--strip-debug,-z,stack-size=262144 \
            -o "../programs/kernels/${source%.c}-$level.wasm" "$scratch/kernel.o"
    done
done
chmod a-x ../programs/kernels/*.wasm
