#!/usr/bin/env bash
# Makes a finished run the study in results/, and rewrites every generated block of the documents from it.
#
#     scripts/publish-study.sh [RUN]        (default: results/local-study)
#
# EXPERIMENT names the `experiment` binary; by default Cargo builds it.
set -euo pipefail

readonly limit_kib=$((20 * 1000 * 1000 / 1024))
readonly published=(manifest.json samples.csv.gz claims.csv figures tables)
readonly documents=(README.md ARTIFACT.md docs/study.md)

fail() {
    echo "error: $*" >&2
    exit 1
}

# Replaces what lies between `<!-- generated: NAME -->` and `<!-- end -->` with results/tables/NAME.md.
rewrite() {
    local document=$1 tables=$2 figures
    figures=$(realpath -m --relative-to="$(dirname "$document")" results/figures)
    TABLES=$tables FIGURES=$figures awk '
        /^<!-- end -->$/ { inside = 0 }
        !inside { print }
        /^<!-- generated: [a-z0-9-]+ -->$/ {
            inside = 1
            file = ENVIRON["TABLES"] "/" $3 ".md"
            lines = 0
            while ((getline line < file) > 0) {
                sub(/^<img src="\.\.\/figures/, "<img src=\"" ENVIRON["FIGURES"], line)
                print line
                lines++
            }
            close(file)
            if (!lines) print "The current study has no data on this."
        }
        END { if (inside) exit 1 }
    ' "$document" || fail "$document: a generated block has no end"
}

root=$(realpath "$(dirname "$0")/..")
run=$(realpath "${1:-$root/results/local-study}")
cd "$root"
samples=$run/samples.csv
[[ -f $samples ]] || samples+=.gz
[[ -f $samples && -f $run/manifest.json ]] || fail "$run: no samples.csv and manifest.json here"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# The host's name and the folders in error messages say nothing about the result.
scrub() { ROOT=$root perl -pe 's/\Q$ENV{ROOT}\E/./g; s/\Q$ENV{HOME}\E\//~\//g; $_ = "" if /^\s*"host": .*,$/'; }
scrub < "$run/manifest.json" > "$stage/manifest.json"
# The order of the rows means nothing, and a function's rows compress best side by side.
sort_rows() { IFS= read -r header && echo "$header" && LC_ALL=C sort -t, -k1,1 -k7,7 -k4,4 -k5,5 -k9,9 -k8,8; }
gzip -dcf "$samples" | scrub | sort_rows | gzip -9n > "$stage/samples.csv.gz"
[[ ! -f $run/figures.json ]] || cp "$run/figures.json" "$stage"

# Reporting on the published samples proves that they alone give the published figures.
if [[ -n ${EXPERIMENT:-} ]]; then
    "$EXPERIMENT" report "$stage" > /dev/null
else
    cargo run --quiet --features cranelift --bin experiment -- report "$stage" > /dev/null
fi
[[ ! -f $stage/tables/section-incomplete.md ]] || fail "$run is incomplete: $(cat "$stage/tables/section-incomplete.md")"
# The samples leave room for the tables, and for each figure as SVG. `experiment report` makes the rest again.
rm "$stage/summary.csv" "$stage/report.html"
find "$stage/figures" -type f ! -name '*.svg' ! -name .written -delete

size_kib=$(du -sk --apparent-size "$stage" | cut -f1)
((size_kib < limit_kib)) || fail "the study takes $size_kib KiB, and results/ must stay under 20 MB"

for document in "${documents[@]}"; do
    rewrite "$document" "$stage/tables" > "$stage/${document//\//_}"
done
mkdir -p results
for name in "${published[@]}"; do
    rm -rf "results/${name:?}"
    mv "$stage/$name" results/
done
rm -f results/figures.json
[[ ! -f $stage/figures.json ]] || mv "$stage/figures.json" results/
for document in "${documents[@]}"; do
    cat "$stage/${document//\//_}" > "$document"
done
echo "Published $size_kib KiB to results/, and rewrote ${documents[*]}."
if [[ -f results/tables/failures.md ]]; then
    echo "warning: the run had failures; see results/tables/failures.md" >&2
fi
