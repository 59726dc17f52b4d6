// `url`: `URL`, `URLSearchParams`, and the URLs of files. Host names are ASCII, and numeric ones are taken as written.
'use strict';
const { coded, customInspect, lacks, tag } = require('internal/support');

const PORTS = { __proto__: null, 'http:': '80', 'https:': '443', 'ws:': '80', 'wss:': '443', 'ftp:': '21', 'file:': '' };

// What each part escapes.
const OPAQUE = /[^ -~]/gu;
const FRAGMENT = /[^!-~]|["<>`]/gu;
const QUERY = /[^!-~]|["#<>]/gu;
const SPECIAL_QUERY = /[^!-~]|["#<>']/gu;
const PATH = /[^!-~]|["#<>?`{}^]/gu;
const USER = /[^!-~]|["#<>?`{}/:;=@[\\\]^|]/gu;
const FORM = /[^\w*.\- ]/gu;

const percent = (byte) => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
const escape = (text, set) => text.replace(set, (it) => Array.from(binding.encodeUtf8(it), percent).join(''));
const unescape = (text) =>
  text.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    binding.decodeUtf8(Uint8Array.from(run.slice(1).split('%'), (digits) => parseInt(digits, 16))));

function pairsOf(query) {
  const pair = (text) => /^([^=]*)=?(.*)$/s.exec(text.replaceAll('+', ' ')).slice(1).map(unescape);
  return query.replace(/^\?/, '').split('&').filter(Boolean).map(pair);
}

// Ties search parameters to the parts of a URL, and fills them from there.
let attach;

class URLSearchParams {
  #pairs;
  #parts;

  static {
    attach = (parameters, parts) => {
      parameters.#parts = parts;
      parameters.#pairs = pairsOf(`?${parts.query ?? ''}`);
      return parameters;
    };
  }

  constructor(source = '') {
    if (Object(source) !== source) this.#pairs = pairsOf(`${source}`);
    else this.#pairs = Array.from(Symbol.iterator in source ? source : Object.entries(source), ([a, b]) => [`${a}`, `${b}`]);
  }

  #change(pairs) {
    this.#pairs = pairs;
    if (this.#parts) this.#parts.query = this.toString() || undefined;
  }

  #matcher(name, value) {
    return (pair) => pair[0] === `${name}` && (value === undefined || pair[1] === `${value}`);
  }

  get size() { return this.#pairs.length; }
  get(name) { return this.getAll(name)[0] ?? null; }
  getAll(name) { return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]); }
  has(name, value) { return this.#pairs.some(this.#matcher(name, value)); }
  delete(name, value) { this.#change(this.#pairs.filter((pair) => !this.#matcher(name, value)(pair))); }
  sort() { this.#change(this.#pairs.toSorted(([a], [b]) => (a > b) - (a < b))); }
  keys() { return this.#pairs.map((pair) => pair[0]).values(); }
  values() { return this.#pairs.map((pair) => pair[1]).values(); }
  entries() { return this.#pairs.map((pair) => [...pair]).values(); }
  [Symbol.iterator]() { return this.entries(); }
  forEach(visit, receiver) { this.#pairs.forEach(([name, value]) => visit.call(receiver, value, name, this)); }

  append(name, value) {
    this.#pairs.push([`${name}`, `${value}`]);
    this.#change(this.#pairs);
  }

  set(name, value) {
    const first = this.#pairs.find(this.#matcher(name));
    if (!first) return this.append(name, value);
    first[1] = `${value}`;
    this.#change(this.#pairs.filter((pair) => pair === first || pair[0] !== first[0]));
  }

  toString() {
    return this.#pairs.map((pair) => pair.map((text) => escape(text, FORM).replaceAll(' ', '+')).join('=')).join('&');
  }

  [customInspect]() {
    const pairs = this.#pairs.map((pair) => pair.map((text) => binding.inspect(text)).join(' => '));
    return pairs.length > 0 ? `URLSearchParams { ${pairs.join(', ')} }` : 'URLSearchParams {}';
  }
}

// `path` starts with a slash.
function normalPath(path) {
  const kept = [];
  escape(path, PATH).split('/').slice(1).forEach((name, index, all) => {
    const dots = name.replace(/%2e/gi, '.');
    if (dots === '..') kept.pop();
    if (dots !== '.' && dots !== '..') kept.push(name);
    else if (index === all.length - 1) kept.push('');
  });
  return `/${kept.join('/')}`;
}

function parseAuthority(protocol, text) {
  const match = /^(?:([^:]*)(?::(.*))?@)?(\[[\da-f:.]+\]|[^\0 #/:<>?@[\\\]^|]*)(?::(\d*))?$/is.exec(text);
  if (!match || match[4] > 65535) return null;
  let [, username = '', password = '', hostname, port = ''] = match;
  if (protocol in PORTS) hostname = unescape(hostname).toLowerCase();
  if (/[^!-~]/.test(hostname)) binding.unsupported('a host name that is not ASCII');
  if (protocol === 'file:' && hostname === 'localhost') hostname = '';
  if (!hostname && (PORTS[protocol] || port)) return null;
  port &&= `${Number(port)}`;
  return { username: escape(username, USER), password: escape(password, USER), hostname, port: port === PORTS[protocol] ? '' : port };
}

// The parts of a URL, or `null`. Its `hostname`, `query` and `fragment` may be absent.
function parse(input, base) {
  const clean = input.replace(/^[\0- ]+|[\0- ]+$|[\t\n\r]/g, '');
  let [, scheme, rest, query, fragment] = /^([a-z][a-z\d+.-]*:)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(clean);
  const protocol = scheme?.toLowerCase() ?? base?.protocol;
  if (!protocol) return null;
  const isSpecial = protocol in PORTS;
  const isRelative = !scheme || (isSpecial && protocol === base?.protocol);
  if (isSpecial) rest = rest.replaceAll('\\', '/');
  let parts = { username: '', password: '', hostname: protocol === 'file:' ? '' : undefined, port: '' };
  if (rest.startsWith('//') || (PORTS[protocol] && !isRelative)) {
    const [, authority, path] = (PORTS[protocol] ? /^\/*([^/]*)(.*)$/s : /^\/\/([^/]*)(.*)$/s).exec(rest);
    if (!(parts = parseAuthority(protocol, authority))) return null;
    rest = path;
  } else if (isRelative) {
    const isOpaque = base.hostname === undefined && !base.pathname.startsWith('/');
    if (isOpaque && !clean.startsWith('#')) return null;
    parts = base;
    if (rest === '') [rest, query] = [base.pathname, query ?? base.query];
    else if (!rest.startsWith('/')) rest = (base.pathname.replace(/[^/]*$/, '') || '/') + rest;
  }
  if (isSpecial && !rest.startsWith('/')) rest = `/${rest}`;
  const pathname = rest.startsWith('/') ? normalPath(rest) : escape(rest, OPAQUE);
  query &&= escape(query, isSpecial ? SPECIAL_QUERY : QUERY);
  return { ...parts, protocol, pathname, query, fragment: fragment && escape(fragment, FRAGMENT) };
}

function parseAgainst(input, base) {
  const baseParts = base === undefined ? undefined : parse(`${base}`);
  return baseParts === null ? null : parse(`${input}`, baseParts);
}

const prefixed = (prefix, text) => (text ? prefix + text : '');

function serialize({ protocol, username, password, hostname, port, pathname, query, fragment }) {
  const user = username || password ? `${username}${prefixed(':', password)}@` : '';
  const authority = hostname === undefined ? '' : `//${user}${hostname}${prefixed(':', port)}`;
  const marked = (mark, text) => (text === undefined ? '' : mark + text);
  return protocol + authority + pathname + marked('?', query) + marked('#', fragment);
}

class URL {
  #parts;
  #parameters = new URLSearchParams();

  constructor(input, base) {
    this.#parts = parseAgainst(input, base);
    if (!this.#parts) throw Object.assign(coded(TypeError, 'ERR_INVALID_URL', 'Invalid URL'), { input: `${input}` });
    attach(this.#parameters, this.#parts);
  }

  static canParse(input, base) { return parseAgainst(input, base) !== null; }
  static parse(input, base) { return URL.canParse(input, base) ? new URL(input, base) : null; }

  // A change that would make it invalid has no effect.
  #change(changes) {
    this.#parts = parse(serialize({ ...this.#parts, ...changes })) ?? this.#parts;
    attach(this.#parameters, this.#parts);
  }

  get href() { return serialize(this.#parts); }
  set href(text) { this.#change(new URL(text).#parts); }
  get origin() { return PORTS[this.protocol] ? `${this.protocol}//${this.host}` : 'null'; }
  get protocol() { return this.#parts.protocol; }
  set protocol(text) {
    const protocol = `${`${text}`.split(':')[0].toLowerCase()}:`;
    if (protocol in PORTS === this.protocol in PORTS) this.#change({ protocol });
  }
  get username() { return this.#parts.username; }
  set username(text) { this.#change({ username: escape(`${text}`, USER) }); }
  get password() { return this.#parts.password; }
  set password(text) { this.#change({ password: escape(`${text}`, USER) }); }
  get host() { return this.hostname + prefixed(':', this.port); }
  set host(text) {
    const [, hostname, port = this.port] = /^(\[.*\]|[^:/?#]*)(?::(\d+))?/.exec(text);
    this.#change({ hostname, port });
  }
  get hostname() { return this.#parts.hostname ?? ''; }
  set hostname(text) { this.#change({ hostname: /^[^/?#]*/.exec(text)[0] }); }
  get port() { return this.#parts.port; }
  set port(text) { this.#change({ port: /^\d+|^$/.exec(text)?.[0] ?? this.port }); }
  get pathname() { return this.#parts.pathname; }
  set pathname(text) { this.#change({ pathname: escape(`${text}`, PATH).replace(/^\/?/, '/') }); }
  get search() { return prefixed('?', this.#parts.query); }
  set search(text) { this.#change({ query: text === '' ? undefined : escape(`${text}`.replace(/^\?/, ''), QUERY) }); }
  get searchParams() { return this.#parameters; }
  get hash() { return prefixed('#', this.#parts.fragment); }
  set hash(text) { this.#change({ fragment: text === '' ? undefined : escape(`${text}`.replace(/^#/, ''), FRAGMENT) }); }
  toString() { return this.href; }
  toJSON() { return this.href; }

  [customInspect]() {
    const names = 'href origin protocol username password host hostname port pathname search searchParams hash';
    return `URL ${binding.inspect(Object.fromEntries(names.split(' ').map((name) => [name, this[name]])))}`;
  }
}

[URL, URLSearchParams].forEach(tag);

function fileURLToPath(location) {
  const url = new URL(location);
  if (url.protocol !== 'file:') throw coded(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (url.hostname) throw coded(TypeError, 'ERR_INVALID_FILE_URL_HOST', 'File URL host must be "localhost" or empty');
  if (/%2f/i.test(url.pathname)) {
    throw coded(TypeError, 'ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters');
  }
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(path) {
  const whole = require('path').resolve(path);
  return new URL(binding.fileUrl(path.endsWith('/') && whole !== '/' ? `${whole}/` : whole));
}

module.exports = { URL, URLSearchParams, fileURLToPath, pathToFileURL };
lacks(module.exports, 'url', 'Url domainToASCII domainToUnicode format parse resolve urlToHttpOptions');
