const log = console.log;
const attempt = (f) => { try { return f(); } catch (e) { return e.name + ': ' + e.message; } };
for (const x of [0, -0, 0.5, 2.5, -1.5, 1.005, 0.000001234, 9.995, 99.5, 123456.789, 2 ** 53, 1e21, 5e-324, NaN, -Infinity]) {
  log(x, x.toFixed(), x.toFixed(2), x.toPrecision(1), x.toPrecision(5), x.toExponential(), x.toExponential(2), Math.round(x));
}
for (const x of [255, -255.5, 0.1, 1 / 3, 2 ** 60, 1e22]) log(x.toString(2), x.toString(16), x.toString(36), x.toString(7));
log((1234567.8915).toLocaleString(), (-1000).toLocaleString(), (0.9999).toLocaleString(), attempt(() => (1).toFixed(101)), attempt(() => (1).toString(1)));
for (const text of ['', ' 12 ', '1e3', '.5', '5.', '.', '0x1F', '-0x1', '0b11', '12px', '-Infinity', 'infinity', '1e', '-0', '1_0', '9'.repeat(40)]) {
  log([text, +text, parseFloat(text), parseInt(text), parseInt(text, 16)].join(' '));
}
log(parseInt(5e-7), parseInt(-7.9), parseInt('z', 36), parseInt('1', 1), Number([]), Number([7]), Number(null), Number(), isNaN('x'));
log(Number.isInteger(5.0), Number.isInteger(Infinity), Number.isSafeInteger(2 ** 53), Number.isNaN('x'), Number.MIN_VALUE, new Number(-0));
log(2 ** 31 | 0, -1 >>> 0, 1 << 33, -5 >> 1, 1e21 | 0, -4 % 2, 5.5 % -2, 1 % 0, 2 ** 53 % 7, 0 * -1, 1 / -0, (-2) ** 0.5, 1 ** Infinity, ~'3');
log(2147483647 + 1, -2147483648 - 1, 65536 * 65536, -2147483648 / -1, -2147483648 % -1, -(-2147483648), 0.1 + 0.2);
log(Math.max(), Math.min(0, -0), Math.max(1, NaN, 2), Math.sign(-0), Math.round(0.49999999999999994), Math.round(-0.5), Math.trunc(-0.5));
log(Math.imul(2 ** 31, 3), Math.clz32(1), Math.fround(0.1), Math.hypot(3, 4, 12), Math.hypot(NaN, Infinity), Math.hypot(0, NaN), Math.cbrt(27));

// Every bit of each result counts.
const bits = new Float64Array(1), words = new Uint32Array(bits.buffer);
const divisors = [1013, 97, -3.1, -1777, 0.7];
for (const name of 'sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log2 log10 log1p pow cbrt hypot'.split(' ')) {
  let sum = 0;
  for (let i = 1; i < 1500; i++) {
    bits[0] = Math[name](((i * 7919) % 1009) / divisors[i % 5], (i % 23) / (i % 2 ? 1 : -7)) || 0;
    sum = (Math.imul(sum, 31) + words[0] + words[1]) | 0;
  }
  log(name, sum);
}
log(Math.pow(10, 308), Math.pow(10, -5), Math.pow(2, -1074), Math.exp(1) === Math.E, Math.log10(1000), Math.log2(8));
log(NaN.toPrecision(200), (-Infinity).toExponential(-1));
