#!/usr/bin/env bash
# Packs an archive that builds and runs the study with no network: the committed source and results, the vendored
# crates, and the corpus with its licences.
#
#     scripts/pack-artifact.sh [ARCHIVE]        (default: dist/shoreline-artifact.tar.gz)
#
# Programs that the corpus cache lacks are fetched and built first, which needs the tools in scripts/install-toolchains.sh.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
archive=$(realpath -m "${1:-$root/dist/shoreline-artifact.tar.gz}")
cd "$root"
cache=$(realpath -m "${SHORELINE_CACHE:-.cache/corpus}")
git diff --quiet HEAD || echo "warning: uncommitted changes are not packed" >&2

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
tree=$stage/shoreline
git archive --prefix=shoreline/ HEAD | tar -x -C "$stage"

mkdir -p "$tree/.cargo"
cargo vendor --quiet --locked "$tree/vendor"
cat >> "$tree/.cargo/config.toml" <<'TOML'

[source.crates-io]
replace-with = "vendored"

[source.vendored]
directory = "vendor"

[net]
offline = true
TOML

# Each line of the listing holds a program's name, its licence and its files.
SHORELINE_CACHE=$cache cargo run --quiet -p shoreline-corpus --example fetch -- \
    real real-compile-only kotlin dart octane libraries > "$stage/programs"
mkdir -p "$tree/.cache/corpus"
cp -a "$cache/packages" "$cache/built" "$tree/.cache/corpus"
{
    cat <<'TEXT'
# Licences of the corpus

These programs are other people's work, under their own licences. Each package is in `.cache/corpus` whole, with the
licence files and notices that it came with. The crates in `vendor` likewise carry their own.

| Program | Licence |
|---|---|
TEXT
    awk -F '\t' '{ print "| " $1 " | " $2 " |" }' "$stage/programs"
} > "$tree/CORPUS-LICENCES.md"

mkdir -p "$(dirname "$archive")"
tar -czf "$archive" --owner=0 --group=0 --sort=name -C "$stage" shoreline
sha256sum "$archive"
