#!/usr/bin/env bash
# Tests the instrument on two kinds of second build: one whose compiler is 2% slower by construction, and the same
# source linked in another order. Each run has a new seed and a new link order, and prints one line for each build.
#
#     scripts/compare-builds.sh [RUNS]        (default: 10)
#
# FEATURES names Cargo features to build with. Builds and results go to results/local-builds.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly runs=${1:-10} out=$PWD/results/local-builds
readonly target=${CARGO_TARGET_DIR:-$PWD/target}

# Builds the copy of the source as $out/NAME.
build() {
    touch "$out/source/experiments/commands/src/bin/experiment.rs"
    (cd "$out/source" && CARGO_TARGET_DIR=$target cargo build --quiet --locked --features "${FEATURES:-}" --bin experiment)
    cp "$target/debug/experiment" "$out/$1"
}

# Hands the linker its objects and libraries in a random order. A flag would make Cargo rebuild every crate.
relink() {
    mkdir -p "$out/linker"
    cat > "$out/linker/cc" << 'BASH'
#!/usr/bin/env bash
mapfile -t inputs < <(printf '%s\n' "$@" | grep -E '\.(o|rlib)$' | shuf --random-source=<(seq "$SEED" 999999 | gzip -n | tail -c +99))
arguments=() next=0
for argument; do
    [[ $argument =~ \.(o|rlib)$ ]] && argument=${inputs[next++]}
    arguments+=("$argument")
done
exec "$LINKER" "${arguments[@]}"
BASH
    chmod +x "$out/linker/cc"
    LINKER=$(command -v cc) SEED=$1 PATH=$out/linker:$PATH build "relinked-$1"
}

# Each compilation ends by spinning for a fiftieth of the processor time that it took.
plant() {
    local engine=$out/source/engine/src
    sed -i -E 's/pub fn (compile|replay)\(&self, .*\{$/& let _planted = crate::Planted(crate::used());/' \
        "$engine/wasm/compile.rs" "$engine/js/compile.rs"
    [[ $(grep -r _planted "$engine" | wc -l) == 2 ]] || { echo "error: no place for the slowdown in $engine" >&2; exit 1; }
    cat >> "$engine/lib.rs" << 'RUST'
struct Planted(i64);
fn used() -> i64 {
    unsafe extern "C" { fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32; }
    const THREAD_TIME: i32 = 3;
    let mut time: [i64; 2] = [0; 2];
    unsafe { clock_gettime(THREAD_TIME, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}
impl Drop for Planted {
    fn drop(&mut self) {
        let end: i64 = self.0 + (used() - self.0) * 51 / 50;
        while used() < end {}
    }
}
RUST
}

if [[ ! -f $out/planted ]]; then
    mkdir -p "$out/source"
    git ls-files -z -- . ':!results' | tar --null --files-from - --create | tar --extract --touch --directory "$out/source"
    build plain
    for ((run = 1; run <= runs; run++)); do
        relink "$run"
    done
    plant
    build planted
fi

for ((run = 1; run <= runs; run++)); do
    cat > "$out/$run.toml" << TOML
output = "run-$run"
seed = $run
pipelines = ["son", "planted", "relinked"]
metrics = "compile-time"
block_time = 1
pipeline.planted = { base = "son", binary = "planted" }
pipeline.relinked = { base = "son", binary = "relinked-$run" }
corpus = [{ builtin = "real", only = ["lua-O2"] }]
TOML
    "$out/plain" "$out/$run.toml" > "$out/$run.log" 2>&1
    awk -F, -v run="$run" '$1 == "geomean" && $2 == "compile_time" && $3 == "total" && $4 !~ /~/ {
        printf "run %d: %s / %s = %.3f [%.3f, %.3f], %s\n", run, $4, $5, $6, $7, $8, $9
    }' "$out/run-$run/summary.csv"
done
