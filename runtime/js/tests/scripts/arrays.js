const log = console.log;
const attempt = (f) => { try { return f(); } catch (e) { return e.name + ': ' + e.message; } };
let a = [3, 1, , 2];
log(a, a.length, 2 in a, a.indexOf(undefined), a.includes(undefined), [NaN].includes(NaN), [NaN].indexOf(NaN));
log(a.map((x) => x * 2), a.filter((x) => x > 1), a.reduce((s, x) => s + x), a.reduceRight((s, x) => s + x, ''));
log(a.slice(1), a.slice(-2), a.slice(2, 1), a.concat([4, [5]], 6), a.join('-'), String([1, [2, [3, null]], undefined]));
log(a.find((x) => !x), a.findIndex((x) => !x), a.findLast((x) => x > 1), a.findLastIndex((x) => x > 9));
log(a.at(-1), a.at(9), a.lastIndexOf(1), a.lastIndexOf(2, -2), a.every((x) => x), a.some((x) => x > 2));
log(a.toSorted(), a.toReversed(), a.with(-1, 9), a.toSpliced(1, 1, 7, 8), attempt(() => a.with(7, 0)));
log([...a.entries()], [...a.keys()], [...a], [1, [2, [3, [4]]], , 5].flat(2), [1, 2].flatMap((x) => [x, [x]]));
log(a.push(5, 6), a.pop(), a.shift(), a.unshift(0, -1), a, a.splice(1, 2, 'x'), a, a.splice(-1), a.splice(), a);
log([1, 2, 3, 4, 5].copyWithin(0, 3), [1, 2, 3, 4, 5].copyWithin(1, 0, 3), [1, 2, 3].fill(0, 1, -1), [1, , 3, 4].reverse());
log([10, 9, undefined, , 1, 'b', 'a'].sort(), [5, 1, 4].sort((x, y) => y - x), attempt(() => [].reduce((x) => x)));
let seed = 1;
const pairs = Array.from({ length: 150 }, (_, i) => [(seed = (seed * 48271) % 2147483647) % 10, i]);
log(pairs.sort((x, y) => x[0] - y[0]).map((pair) => pair[1]).join());
log(new Array(3), Array(2, 3), Array('3'), Array.of(7), Array.from('a😀'), Array.from(new Set([1, 1, 2]), (x) => -x));
log(attempt(() => new Array(-1)), attempt(() => { [].length = 1.5; }), Array.isArray([]), Array.isArray({ length: 0 }));

const sparse = [1];
sparse[4e9] = 2;
sparse[-1] = 3;
log(sparse, sparse.length, Object.keys(sparse));
sparse.length = 1;
log(sparse, sparse.push(5), sparse.pop(), sparse[4e9]);

const frozen = Object.freeze([1, 2]);
frozen[0] = 9;
frozen[2] = 9;
log(frozen, Object.isFrozen(frozen), attempt(() => frozen.push(3)), frozen.map((x) => x + 1), [...frozen]);

const like = { length: 2, 0: 'a', 1: 'b' };
Array.prototype.push.call(like, 'c');
log(like, Array.prototype.shift.call(like), Array.prototype.slice.call(like), Array.prototype.map.call('xy', (c) => c + c));

class Stack extends Array { top() { return this[this.length - 1]; } }
const stack = Stack.from([1, 2]);
stack.push(3);
log(stack, stack.top(), stack.map((x) => x * 2), stack.filter((x) => x > 1).top(), new Stack(2).length);

function Legacy() {}
Legacy.prototype = new Array();
const legacy = new Legacy();
legacy.push(1, 2);
log(legacy.length, legacy.join());

(function () {
  log(arguments, arguments.length, [].slice.call(arguments, 1), Array.isArray(arguments), String(arguments));
  arguments[5] = 1;
  log(arguments.length, [].shift.call(arguments), arguments.length, [...arguments]);
})(1, 2, 3);

const cycle = [1];
cycle.push(cycle);
log(String(cycle), cycle);

const holes = [0, , 2];
const read = () => holes[1];
log(read());
Array.prototype[1] = 'inherited';
log(read(), holes.slice(), holes.join(), holes.indexOf('inherited'));
