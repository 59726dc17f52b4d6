#!/bin/sh
# Rebuilds the embedded modules from the C sources beside this script. Each source is first built and run natively,
# so that its checksum is confirmed by something other than a WebAssembly engine.
# Needs cc, clang and lld. With arguments, builds only those sources.
set -eu
cd "$(dirname "$0")"
native=$(mktemp)
trap 'rm -f "$native"' EXIT
[ $# -gt 0 ] || set -- *.c
for source; do
    cc -O1 -ffp-contract=off -o "$native" "$source" -lm
    printf '%s: ' "$source"
    "$native"
    for level in O0 O2; do
        clang --target=wasm32 -$level -Wall -ffp-contract=off -mbulk-memory -msign-ext -mnontrapping-fptoint \
            -nostdlib -Wl,--strip-debug,-z,stack-size=262144 -o "../programs/kernels/${source%.c}-$level.wasm" "$source"
    done
done
chmod a-x ../programs/kernels/*.wasm
