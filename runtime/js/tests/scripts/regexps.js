const log = (...values) => console.log(...values);
const attempt = (action) => { try { return action(); } catch (error) { return error.name; } };

// Results, groups and indices.
log(/(\d+)-(?<word>[a-z]+)?/.exec('at 12-ab, 3-'), /x/.exec('y'), /(a)|(b)/.exec('b'));
log(/(?<first>.)(?<second>x)?/d.exec('ab').indices, /(?<\u{61}b>.)\k<\u{61}b>/.exec('xyy').groups);
log([...'a1b22'.matchAll(/\d+/g)].map((match) => [match[0], match.index]), 'a1b22'.match(/\d+/g), 'a'.match(/b/g));
log('abc'.search(/c/), 'abc'.search('z'), 'a.c'.match('.')[0], ''.match(), 'aXb'.search(/x/iy));

// `lastIndex`, and patterns that are tried at one position only.
for (const regexp of [/a/y, /a/g, /^a/g, /^a|b/g, /^a/gm, /a*/y, /(b)?\1a/y, /\2(a)?/y, /(?<=a)./y, /$/y]) {
  log(regexp, [0, 1, 2, 3, 4, 5].map((index) => {
    regexp.lastIndex = index;
    return regexp.test('ab\na') ? regexp.lastIndex : '-';
  }).join(''));
}
log(attempt(() => Object.freeze(/a/g).test('a')), Object.freeze(/a/).test('a'));

// Case: without `u`, nothing outside ASCII matches anything within it.
log(/[\W_]/i.test('s'), /[\W]/i.test('K'), /[^\W]/iu.test('s'), /[a-z]/i.test('\u212a'), /[a-z]/iu.test('\u212a'));
log(/\u00e9/i.test('\u00c9'), /[\u00e0-\u00ff]/i.test('\u0178'), /\u00b5/i.test('\u03bc'), /\u00df/i.test('SS'));
log(/(\u00e9a)\1/i.test('\u00c9a\u00e9A'), /[^k]/i.test('K'), /\u017f/i.test('s'), /\u017f/iu.test('S'));

// Surrogates are units without `u`, and halves of characters with it.
const face = '\ud83d\ude00';
log(/\ud83d\ude00/.test(face), /^[\ud800-\udbff\udc00-\udfff]{2}$/.test(face), /^.$/.test(face), /^.$/u.test(face));
log(/\ude00/.test(face), /\ude00/u.test(face), RegExp('[\ud800-\udbff]').test(face), RegExp('\\\ud83d').test(face));
log(face.split(/(?:)/u).length, face.split(/(?:)/).length, face.replace(/(?:)/gu, '-').length);
log(/\p{Lu}\P{L}/u.exec('aB1')[0], /[\p{L}--[a-z]]/v.exec('abC')[0], /a\u1234*/.test('a'));

// The web's older syntax.
log(/\8\07\c/.test('8\x07\\c'), /a{,2}]/.test('a{,2}]'), /[\d-x]/.test('-'), /(?=a)*b/.test('b'), /\k/.test('k'));
log(/[^]/.test('\n'), /[]/.test(''), /a/.compile('b', 'gi'));

log(/(a)\01/.test('a\x01'), /(a)\08/.test('a\x008'), /[\c1\c_]{2}/.test('\x11\x1f'), /[\c-e]/.test('d'), attempt(() => RegExp('[\\c]', 'u')));

// A loop within a loop has its own count again when matching backtracks into it.
log(/^(?:(a|ab)+c?)*d$/.test('abd'), /(?:(\s*)?,)*x/.test(' ,'), /^(?:(?:a|ab)?b?c?){1,2}$/.test('ababcab'));
log([/^(?:(a|ab){2}(x)?)*?c/, /(?<=^(?:(a|ba)+-?)*)c/, /(?:(?<n>a|AB)+\k<n>?)+\b/iu, /(?:(?=(a*)*)(?:\w|-)+?)+$/m]
  .map((regexp) => regexp.exec('abaaabc aba-abc')?.join()));

// Replacing and splitting.
log('abc'.replace(/(b)/, "[$1|$01|$2|$10|$&|$`|$'|$$|$<x>|$]"), 'abc'.replace(/(?<x>b)/, '[$<x>|$<y>|$<x]'));
log('a-b'.replace(/(?<letter>\w)(x)?/g, (...parts) => JSON.stringify(parts)), 'aaa'.replace(/a*?/g, '-'));
log('aaba'.replace(/a/gy, 'x'), 'a.a'.replaceAll('.', '$&$&'), attempt(() => 'a'.replaceAll(/a/, '')));
log('a, b,c'.split(/\s*(,)\s*/), 'a1b2c'.split(/\d/, 2), ''.split(/x/), ''.split(/(?:)/), 'ab'.split(/(x)?/));
log('a,b'.split(/,/y), 'aab'.split(/^a/), 'ab'.split(/$/), attempt(() => 'a'.startsWith(/a/)));
const shared = /\w/g;
log('ab'.replace(shared, (letter) => letter + 'xy'.replace(shared, '.')));

// What the last match left behind.
/(b)(c)?(d)/.test('abde');
/z/.test('nothing');
log(RegExp.$1, RegExp.$2, RegExp.$3, RegExp.$9, RegExp.lastMatch, RegExp['$+'], RegExp["$`"], RegExp["$'"], RegExp.$_);
'a1b2'.replace(/(\d)/g, '');
log(RegExp.$1);

// Sources and errors.
log(RegExp(''), RegExp('/[/]\n\\\n', 'ysg'), RegExp(/a/g, 'i').flags, RegExp(shared) === shared, RegExp.prototype.source);
log(['(', 'a**', '[b-a]', '(?<a>)(?<a>)', '(?<a>)\\k<b>', '(?i:a)'].map((source) => attempt(() => RegExp(source))).join());
log(['gg', 'uv', 'x'].map((flags) => attempt(() => RegExp('', flags))).join());
log(RegExp(Array.from({ length: 300 }, (_, index) => `w${index};`).join('|')).exec('w299;')[0]);

// Slices of a long text, as a parser makes them.
let rest = 'caf\u00e9 12 '.repeat(60), tokens = 0;
for (let match; (match = /^(?:[a-z\u00e9]+|\d+| )/.exec(rest)); rest = rest.slice(match[0].length)) tokens++;
log(tokens, rest);

// A program's own methods are used wherever the standard looks for them.
class Counting extends RegExp {
  exec(text) {
    Counting.calls++;
    return super.exec(text);
  }
}
Counting.calls = 0;
log('a-b'.replace(new Counting('\\w', 'g'), '<$&>'), 'a-b'.split(new Counting('(-)')), Counting.calls, new Counting('a'));
log('x'.replace({ [Symbol.replace]: (text, by) => text + by }, 'y'));
RegExp.prototype.exec = () => null;
log(/a/.test('a'), 'a'.replace(/a/, 'b'), 'a'.search(/a/), 'bab'.split(/a/));
