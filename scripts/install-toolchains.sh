#!/usr/bin/env bash
# Installs the very toolchains that built the study's corpus, and its peers. Other versions give other modules.
#
#     scripts/install-toolchains.sh [FOLDER]        (default: .cache/tools)
#     . FOLDER/env
#
# Needs Debian 12, rustup and micromamba. Rust is pinned in rust-toolchain.toml, and Kotlin with the corpus's packages.
set -euo pipefail

readonly debian=(
    clang-14=1:14.0.6-12
    lld-14=1:14.0.6-12
    libclang-rt-14-dev-wasm32=1:14.0.6-12
    wasi-libc=0.0~git20220510.9886d3d-2
    valgrind=1:3.19.0-1
)
# The variable, the package, and the program.
readonly conda=(
    "SHORELINE_GO go-nocgo=1.26.3 go"
    "SHORELINE_NODE nodejs=22.22.3 node"
    "SHORELINE_NODE_26 nodejs=26.10.0 node"
    "SHORELINE_WASMER wasmer=7.0.1 wasmer"
)

root=$(realpath "$(dirname "$0")/..")
tools=$(realpath -m "${1:-$root/.cache/tools}")
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

as_root apt-get update -qq
# Java only runs Kotlin's compiler, and Debian keeps no earlier updates of it.
as_root apt-get install -y -qq "${debian[@]}" clang lld openjdk-17-jre-headless
(cd "$root" && rustup target add wasm32-unknown-unknown)

mkdir -p "$tools"
for line in "${conda[@]}"; do
    read -r variable package program <<< "$line"
    folder=$tools/${package/=/-}
    [[ -x $folder/bin/$program ]] || micromamba create -y -q -p "$folder" -c conda-forge "$package" >&2
    printf 'export %s=%q\n' "$variable" "$folder/bin/$program"
    [[ $variable != SHORELINE_NODE ]] || printf 'export PATH=%q:"$PATH"\n' "$folder/bin"
done > "$tools/env"
echo "Installed. Now run: . $tools/env"
