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

# Takes the module's name, and flags.
build() {
    module=../programs/$1.wasm
    shift
    clang --target=wasm32 "$@" -Wall -ffp-contract=off -mbulk-memory -msign-ext -mnontrapping-fptoint \
        -c -o "$scratch/kernel.o" "$source"
    # Given a level to link at, clang would run any wasm-opt that it finds.
    clang --target=wasm32 -nostdlib -Wl,--strip-debug,-z,stack-size=262144 -o "$module" "$scratch/kernel.o"
    chmod a-x "$module"
}

[ $# -gt 0 ] || set -- *.c vectors/*.c
for source; do
    cc -O1 -ffp-contract=off -o "$native" "$source" -lm
    printf '%s: ' "$source"
    "$native"
    name=${source%.c}
    case $name in vectors/*)
        build "$name" -O2 -msimd128
        continue
    esac
    build "kernels/$name-O0" -O0
    build "kernels/$name-O2" -O2
    if grep -q "/$name-simd-O2.wasm" ../programs/kernels-simd.toml; then
        build "kernels-simd/$name-simd-O2" -O2 -msimd128
    fi
done
