// `path`, for POSIX.
'use strict';
const { expect, lacks } = require('internal/support');

const checked = (path) => expect('string', 'path', path);

// The names in `path`, without `.` and without the `..` that can be taken back.
function segments(path, isAbsolute) {
  const kept = [];
  for (const name of path.split('/')) {
    if (name === '' || name === '.') continue;
    if (name !== '..') kept.push(name);
    else if (kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (!isAbsolute) kept.push(name);
  }
  return kept;
}

function withoutFinalSlashes(path) {
  let end = path.length;
  while (end > 0 && path[end - 1] === '/') end--;
  return path.slice(0, end);
}

const isAbsolute = (path) => checked(path).startsWith('/');

function normalize(path) {
  const body = segments(path, isAbsolute(path)).join('/');
  const ending = path.endsWith('/') ? '/' : '';
  if (isAbsolute(path)) return body ? `/${body}${ending}` : '/';
  return (body || '.') + ending;
}

function join(...paths) {
  return normalize(paths.filter(checked).join('/'));
}

function resolve(...paths) {
  let whole = '';
  for (let i = paths.length - 1; i >= -1 && !whole.startsWith('/'); i--) {
    const path = i < 0 ? process.cwd() : expect('string', `paths[${i}]`, paths[i]);
    if (path) whole = `${path}/${whole}`;
  }
  return '/' + segments(whole, true).join('/');
}

function relative(from, to) {
  const [start, end] = [from, to].map((path) => segments(resolve(checked(path)), true));
  let shared = 0;
  while (shared < start.length && start[shared] === end[shared]) shared++;
  return [...start.slice(shared).fill('..'), ...end.slice(shared)].join('/');
}

function dirname(path) {
  const slash = withoutFinalSlashes(checked(path)).lastIndexOf('/');
  if (slash < 1) return isAbsolute(path) ? '/' : '.';
  return slash === 1 && isAbsolute(path) ? '//' : path.slice(0, slash);
}

function basename(path, suffix) {
  const whole = withoutFinalSlashes(checked(path));
  const name = whole.slice(whole.lastIndexOf('/') + 1);
  if (suffix === undefined || !expect('string', 'suffix', suffix)) return name;
  if (suffix === path) return '';
  return name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

function extname(path) {
  const name = basename(path);
  const dot = name.lastIndexOf('.');
  return dot < 1 || name === '..' ? '' : name.slice(dot);
}

function parse(path) {
  const root = isAbsolute(path) ? '/' : '';
  const [base, ext] = [basename(path), extname(path)];
  const dir = path.slice(0, Math.max(withoutFinalSlashes(path).lastIndexOf('/'), 0)) || root;
  return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format({ root, dir, base, name, ext }) {
  const file = base || (name || '') + (ext && ext[0] !== '.' ? '.' : '') + (ext || '');
  return dir && dir !== root ? `${dir}/${file}` : (root || '') + file;
}

module.exports = { resolve, normalize, isAbsolute, join, relative, dirname, basename, extname, format, parse };
Object.assign(module.exports, { sep: '/', delimiter: ':', posix: module.exports, toNamespacedPath: (path) => path });
module.exports.win32 = { sep: '\\', delimiter: ';' };
lacks(module.exports.win32, 'path.win32', 'basename dirname extname format isAbsolute join normalize parse relative resolve');
