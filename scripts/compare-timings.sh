#!/usr/bin/env bash
# Tests paired timing for bias: one ratio, timed in pairs and sequentially. Short runs of the two alternate, because the
# ratio itself moves with what else the host is doing.
#
#     scripts/compare-timings.sh PIPELINE BASELINE [RUNS]        (default: 8 of each)
#
# EXPERIMENT names the `experiment` binary. Results go to results/local-timings.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly pipeline=$1 baseline=$2 runs=${3:-8} experiment=${EXPERIMENT:-target/debug/experiment}
readonly out=results/local-timings/$pipeline-$baseline
mkdir -p "$out"

# measure TIMING REPETITIONS RUN
measure() {
    local shared="pipelines = ['$pipeline', '$baseline']"$'\n'"repetitions = $2"$'\n'"block_time = 0.3"
    cat > "$out/run.toml" << TOML
$shared
metrics = "run"
corpus = [{ builtin = "kernels", only = ["lz77-O2", "interpreter-O2"] }, { builtin = "scripts", only = ["treap"] }]
TOML
    cat > "$out/compile.toml" << TOML
$shared
include = "run.toml"
timing = "$1"
seed = $3
baseline = "$baseline"
metrics = "compile-time"
corpus = [{ builtin = "real", only = ["zlib-O2", "bzip2-O2"] }, { builtin = "octane", only = ["richards", "raytrace"] }]
TOML
    "$experiment" "$out/compile.toml" --output "$out/$1-$3" > "$out/$1-$3.log" 2>&1
}

for ((run = 1; run <= runs; run++)); do
    measure paired 2 "$run"
    measure sequential 10 "$run"
done

# Geometric means over the programs and runs, with two standard errors over the runs.
awk -F, -v pipeline="$pipeline" -v baseline="$baseline" '
    $11 == "program" && $4 == pipeline && $5 == baseline && ($2 " " $3) ~ /^(compile_time total|run_time run)$/ {
        sum[$2, FILENAME] += log($6)
        programs[$2, FILENAME]++
    }
    END {
        for (key in sum) {
            split(key, part, SUBSEP)
            row = part[1] (part[2] ~ /\/paired-[0-9]+\// ? ", paired" : ", sequential")
            value = sum[key] / programs[key]
            n[row]++; total[row] += value; squares[row] += value ^ 2
        }
        for (row in n) {
            mean = total[row] / n[row]
            error = n[row] > 1 ? sqrt((squares[row] / n[row] - mean ^ 2) / (n[row] - 1)) : 0
            printf "%s / %s, %s: %.3f ±%.1f%%\n", pipeline, baseline, row, exp(mean), 200 * error
        }
    }' "$out"/*/summary.csv | sort
