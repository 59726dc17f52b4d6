//! More productions: generators, promises, regular expressions, `BigInt`, proxies, `eval` and `with`, tagged templates,
//! dates and accessors.
//!
//! Until something changes, the local `v` and the global `big` are `BigInt`s, `re` is a regular expression, `day` a date,
//! and `source` a generator that goes on for ever. `@A` is a list of arguments for one of the generated functions:
//! the generator `steps`, the asynchronous `later`, the asynchronous generator `flow`, and `dynamic`.
//!
//! Some productions need a kind of function around them: `@y` a generator, `@a` an asynchronous one, `@W` either,
//! `@n` one that is not asynchronous, and `@!` a sloppy one in which any name may be anything. `@W` is `yield` or `await`;
//! the others are nothing.

use super::grammar::Production;

/// The productions of `symbol`, besides those that [`super::grammar`] has.
pub(super) fn productions(symbol: char) -> &'static [Production] {
    match symbol {
        'I' => INTEGERS,
        'N' => &[(1, "Number(@U)"), (1, "(day - @I)"), (1, "new Date(@N).getTime()")],
        'C' => CONDITIONS,
        'V' => VALUES,
        'O' => OBJECTS,
        'T' => STRINGS,
        'U' => BIG_INTEGERS,
        'G' => GENERATORS,
        'S' => STATEMENTS,
        'Z' => CHANGES,
        _ => &[],
    }
}

const INTEGERS: &[Production] = &[
    (3, "source.next(@I).value"),
    (2, "@G.next().value"),
    (1, "sum(...@G)"),
    (2, "Number(@U & 255n)"),
    (2, "@T.search(@E)"),
    (1, "(@E.exec(@T)?.index ?? -1)"),
    (1, "@T.split(@E).length"),
    (1, "re.lastIndex"),
    (2, "tag`a${@I}b${@I}`"),
    (1, "day.getUTCDate()"),
    (1, "new Date(@I * 1e7).getUTCHours()"),
    (1, "Date.UTC(2000, @I & 15, @I & 31) / 864e5"),
    (2, "watch(h)(@I)"),
    (1, "watch(r)[@X]"),
    (1, "Reflect.get(@O, 'x', @O)"),
    (2, "new Hidden(@I).x"),
    (1, "Either(@I)"),
    (1, "made(@I, @I)"),
    (1, "(0, eval)('2 + 3')"),
    (2, "dynamic@A"),
    (30, "@!eval('i - j')"),
    (20, "@!eval('(k) => k - j++')(@I)"),
    (10, "@!(typeof late === 'number' ? late : 4)"),
];

const CONDITIONS: &[Production] = &[
    (3, "@E.test(@T)"),
    (2, "(@U @< @U)"),
    (2, "(@U @< @N)"),
    (1, "(@U @< @V)"),
    (1, "(!@U)"),
    (1, "(typeof @V === 'bigint')"),
    (1, "(typeof watch(h) === 'function')"),
    (1, "source.next().done"),
    (1, "Hidden.has(@O)"),
];

const VALUES: &[Production] = &[(2, "@U"), (1, "@T.match(@E)"), (1, "@G.next()"), (1, "[...@G]"), (1, "site`${@I}`")];

const OBJECTS: &[Production] = &[
    (2, "watch(@O)"),
    (1, "new (watch(P))(@I, @I)"),
    (1, "new Hidden(@I)"),
    (1, "new Either(@I)"),
    (2, "({ y: @I, get x() { return this.y - n; }, set x(k) { tick(); this.y = k; }, m: twice })"),
];

const STRINGS: &[Production] = &[
    (1, "s.replace(@E, '[$&$1]')"),
    (1, "s.replace(@E, (found) => found.length - j++)"),
    (1, "String(@U)"),
    (1, "String.raw`\\n${@I}`"),
    (1, "day.toJSON()"),
];

const BIG_INTEGERS: &[Production] = &[
    (4, "(@U + @U)"),
    (3, "(@U - @U)"),
    (3, "(@U * @U)"),
    (1, "(@U / @U)"),
    (1, "(@U % 7n)"),
    (2, "(@U & @U)"),
    (1, "(@U ^ @U)"),
    (1, "(@U << 33n)"),
    (1, "(@U >> 3n)"),
    (1, "(- @U)"),
    (1, "(~@U)"),
    (2, "(v++)"),
    (2, "BigInt(@I | 0)"),
    (2, "(@C ? @U : @U)"),
];

/// Each ends.
const GENERATORS: &[Production] = &[(6, "steps@A"), (1, "range(@X)"), (1, "relay(steps@A)")];

const STATEMENTS: &[Production] = &[
    (3, "v = BigInt.asIntN(70, @U);"),
    (1, "big = BigInt.asUintN(64, @U);"),
    (1, "re.lastIndex = @X;"),
    (1, "day.setUTCDate(@I & 31);"),
    (4, "for (const k@# of @G) @R"),
    (1, "for (const [k@#] of s.matchAll(/[eo]/g)) @R"),
    (2, "[i, j = 2] = @G;"),
    (2, "u = @G; u.next(); mix(u.next(@V), 1); mix(u.throw(@V), 1);"),
    (2, "u = @G; u.next(); mix(u.return(@V), 1); mix(u.next(@I), 1);"),
    (4, "later@A.then(note, note);"),
    (1, "later@A.finally(tick).then(note, note);"),
    (1, "Promise.all([later@A, n]).then(note, note);"),
    (1, "Promise.race([later@A, drain(range(2), 9)]).then(note, note);"),
    (2, "drain(flow@A, @X).then(note, note);"),
    (1, "u = flow@A; u.next().then(note, note); u.throw(n).then(note, note); u.next().then(note, note);"),
    (1, "Promise.resolve(@I).then((k) => k - i).then(note, note);"),
    (25, "@W @I;"),
    (15, "i = @I - (@W @I) | 0;"),
    (6, "u = @W @V;"),
    (6, "q = new P(@I, (@W @I) | 0);"),
    (10, "for (let k@# = 0; k@# < 3; k@#++) {\nd -= (@W k@#) | 0;\n@R\n}"),
    (8, "try {\n@W @I;\n@S\n} finally {\nstir(5);\n@S\n}"),
    (4, "try @B finally {\n@W @I;\n}"),
    (8, "try {\n@W @I;\n@S\n} catch (e) {\nmix(e, 1);\n@W j;\n}"),
    (6, "@yu = yield* range(@X);"),
    // What an `async` generator does when it is thrown into here changed in ES2025, so engines differ.
    (3, "@y@nyield* w;"),
    (2, "@y@ayield* relay(w);"),
    (8, "@aj = await Promise.resolve(@I);"),
    (4, "@aif (@C) await Promise.reject(@I);"),
    (4, "@ai = await { then(settle) { tick(); settle(n); } };"),
    (6, "@afor await (const k@# of range(@X)) @R"),
    (30, "@!with (new P(@I, @I)) @B"),
    (20, "@!with ({ j: @I, h: twice }) {\nsink = (k) => h(k) - j--;\ni = sink(@I);\n}"),
    (20, "@!if (@C) eval('var late = i--');"),
    (10, "@!eval('d = x * ' + (n & 3));"),
];

const CHANGES: &[Production] = &[
    (2, "big = @Y;"),
    (1, "big = -(2n ** 64n);"),
    (1, "a = 1n;"),
    (1, "o.x = 0n;"),
    (1, "t = new BigInt64Array(8);"),
    (2, "re = /(?<vowel>[aeio])|7$/y;"),
    (1, "re = @Y;"),
    (1, "re.lastIndex = @Y;"),
    (1, "RegExp.prototype.exec = function () { tick(); return null; };"),
    (1, "day = new Date(NaN);"),
    (1, "Date.prototype.valueOf = Date.prototype.getUTCDate = () => 0.5;"),
    (3, "o = watch(o);"),
    (2, "r = watch(r);"),
    (1, "h = watch(h);"),
    (2, "Object.setPrototypeOf(P.prototype, watch({ z: 13 }));"),
    (1, "traps.get = (target, key) => key === 'x' ? 0.5 : target[key];"),
    (1, "delete traps.set;"),
    (1, "{ const made = Proxy.revocable(p, {}); p = made.proxy; made.revoke(); }"),
    (2, "source.return(@Y);"),
    (1, "source.throw(@Y);"),
    (1, "source.next(@Y);"),
    (2, "source = steps(a, b, x, o, p, r, t, s, h, 3);"),
    (1, "source = [1, 2.5, 'c'].values();"),
    (1, "range.prototype.return = function () { stir(9); return {}; };"),
    (1, "steps.prototype.next = function () { tick(); return { value: 0.5, done: true }; };"),
    (1, "Promise.prototype.constructor = Object;"),
    (1, "P.prototype.then = function (settle) { settle(this.x | 0); };"),
    (1, "tag = sum;"),
    (1, "made = new Function('k', 'l', 'return k / l');"),
    (1, "Object.defineProperty(Hidden.prototype, 'x', { get() { return G; } });"),
];
