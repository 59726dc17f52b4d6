// Loops as people write them. `Kind` is the kind of array. Each is called with three arrays of `N` elements.
const N = 400, SIDE = 60;
const make = (length) => Kind.from({ length }, (_, i) => (i * 7) % 11);
const table = make(N), square = make(SIDE * SIDE);
var loose = make(N), limit = N;

class Filter {
  constructor() { this.samples = make(N); this.out = make(N); this.count = N; }
  smooth() { for (let i = 1; i < this.count - 1; i++) this.out[i] = this.samples[i - 1] + this.samples[i + 1]; return this.out[9]; }
}
const filter = new Filter();
const closed = ((kept, shift) => () => { let s = 0; for (let i = 0; i < kept.length - shift; i++) s += kept[i + shift]; return s; })(make(N), 2);

var loops = {
  next(a) { let s = 0; for (let i = 0; i < a.length - 1; i++) s += a[i + 1] - a[i]; return s; },
  shift(a, b, c, n, k) { let s = 0; for (let i = 0; i < n - k; i++) s += a[i + k]; return s; },
  several(a, b, c, n) { for (let i = 0; i < n; i++) c[i] = a[i] + b[i]; return c[n - 1]; },
  down(a, b, c, n) { let s = 0; for (let i = n - 1; i >= 0; i--) s += a[i] + b[i]; return s; },
  above(a) { let s = 0; for (let i = a.length; i > 0; i--) s += a[i - 1]; return s; },
  inclusive(a, b, c, n) { let s = 0; for (let i = 1; i <= n; i++) s += a[i - 1]; return s; },
  unequal(a, b, c, n, k) { let s = 0; for (let i = k; i !== n; i++) s += a[i]; return s; },
  pairs(a) { let s = 0; for (let i = 0; i < a.length; i += 2) s += a[i] - a[i + 1]; return s; },
  triples(a, b, c, n) { let s = 0; for (let i = 0; i + 2 < n; i += 3) s += a[i] + a[i + 2]; return s; },
  stride(a, b, c, n, k) { for (let i = k; i < n; i += k) c[i] = 1; return c[k]; },
  countdown(a, b, c, n) { let s = 0; while (n--) s += a[n]; return s; },
  bottom(a, b, c, n) { let i = 0; do { c[i] = a[i]; } while (++i < n); return i; },
  mirror(a, b, c, n) { for (let i = 0, j = n - 1; i < j; i++, j--) { const t = c[i]; c[i] = c[j]; c[j] = t; } return c[0]; },
  half(a, b, c, n) { let s = 0; for (let i = 0; i < (n - 1) / 2; i++) s += a[2 * i + 1] + b[n - 1 - i]; return s; },
  wrapping(a, b, c, n) { let s = 0; for (let i = 0; i < n; i++) s += a[(i + 1) % n] + b[i >> 1] + table[i & 15]; return s; },
  follower(a, b, c, n, k) { for (let i = 0, at = k; i < n >> 2; i++) { c[at++] = a[i]; c[at++] = b[i]; } return c[k]; },
  rows(a, b, c, n, k, m) { let s = 0; for (let i = 0; i < 3; i++) for (let j = 0; j < n; j++) s += m[i * n + j]; return s; },
  columns(a, b, c, n, k, m, side) {
    let s = 0;
    for (let j = 0; j < 4; j++) for (let i = 0; i < side * 5; i++) s += m[i * (k * 4) + j];
    return s;
  },
  product(a, b, c, n, k) {
    const side = 4 * k;
    for (let i = 0; i < side; i++) for (let j = 0; j < side; j++) {
      let s = 0;
      for (let l = 0; l < side; l++) s += a[i * side + l] * b[l * side + j];
      c[i * side + j] = s;
    }
    return c[side];
  },
  taps(a, b, c, n, k) {
    for (let i = 0; i + k <= n; i++) { let s = 0, j = 0; do s += a[i + j] * b[j]; while (++j < k); c[i] = s; }
    return c[5];
  },
  clamped(a, b, c, n) { for (let i = 0; i < n; i++) c[i] = a[Math.min(i + 1, n - 1)] - a[Math.max(i - 1, 0)]; return c[7]; },
  squares(a, b, c, n) { for (let i = 0; i < n; i++) c[i] = i * i; return c[7]; },
  leaving(a, b, c, n) { let s = 0; for (let i = 0; i < n; i++) { if (a[i] === 3) continue; if (s > 1e6) break; s += b[i]; } return s; },
  arms(a, b, c, n, k) { for (let i = 0; i < n - k; i++) { if (a[i] > 4) c[i + k] = b[i]; else c[i] = k; } return c[8]; },
  edges(a, b, c, n, k) {
    let s = 0;
    for (let i = 0; i < n; i++) { if (i >= k) s += a[i - k]; if (i + 1 < n) s += a[i + 1]; if (i !== n - 1) s += b[i + 1]; }
    return s;
  },
  keeping(a, b, c, n) { let kept = 0; for (let i = 0; i < n; i++) if (a[i] > 2) c[kept++] = a[i]; return kept; },
  fields: () => filter.smooth(),
  closure: () => closed(),
  globals() { let s = 0; for (let i = 0; i < limit - 1; i++) s += loose[i + 1] + table[i]; return s; },
};

const given = [make(N), make(N), make(N), N, 3, square, SIDE];
function run(name) { console.log(loops[name](...given)); }

// It is called once, so its loop is taken over while it runs.
function once(a, b, shift) {
  let s = 0;
  for (let i = 0; i < a.length - shift; i++) s += a[i + shift] - b[i];
  console.log(s);
}
