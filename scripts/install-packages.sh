#!/bin/sh
# Installs `experiment` and `shore` from the .crate files that `cargo package --workspace` leaves:
#
#     scripts/install-packages.sh target/package [OPTIONS OF cargo install]
#
# The crates name each other as if they were on a registry, so each is patched to its unpacked copy.
set -eu

packages=${1:?usage: install-packages.sh FOLDER_OF_CRATE_FILES [OPTIONS OF cargo install]}
shift
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
for package in "$packages"/shoreline-*.crate; do
    tar -xzf "$package" -C "$unpacked"
done

mkdir "$unpacked/.cargo"
{
    echo '[patch.crates-io]'
    for folder in "$unpacked"/shoreline-*; do
        name=$(basename "$folder")
        case $name in
            shoreline-experiments-* | shoreline-differential-*) ;;
            *) echo "${name%-*} = { path = \"$name\" }" ;;
        esac
    done
} > "$unpacked/.cargo/config.toml"

commands=$(echo "$unpacked"/shoreline-experiments-*)
# Records the patches in the packaged lock file, and leaves every other version pinned.
(cd "$commands" && cargo update --quiet --workspace)
cargo install --locked --path "$commands" "$@"
