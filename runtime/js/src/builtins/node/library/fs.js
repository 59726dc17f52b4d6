// `fs`: reading under the granted folders, and the standard streams.
'use strict';
const { Buffer } = require('buffer');
const { coded, expect, lacks, lazily, wrongType } = require('internal/support');

const constants = { F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, O_RDONLY: 0, S_IFMT: 0o170000 };

function pathOf(path) {
  if (typeof path === 'string') return path;
  if (path instanceof Uint8Array) return Buffer.from(path).toString();
  if (path?.href) return require('url').fileURLToPath(path);
  throw wrongType('path', 'of type string or an instance of Buffer or URL', path);
}

const optionsOf = (options) => (typeof options === 'string' ? { encoding: options } : (options ?? {}));

class Stats {
  constructor([mode, size, modified]) {
    Object.assign(this, { mode, size, mtimeMs: modified, mtime: new Date(modified) });
  }
}

class Dirent {
  constructor(name, parentPath, mode) {
    Object.assign(this, { name, parentPath, path: parentPath });
    Object.defineProperty(this, 'mode', { value: mode });
  }
}

const TYPES = { FIFO: 1, CharacterDevice: 2, Directory: 4, BlockDevice: 6, File: 8, SymbolicLink: 10, Socket: 12 };
for (const [name, type] of Object.entries(TYPES)) {
  Stats.prototype[`is${name}`] = Dirent.prototype[`is${name}`] = function () { return this.mode >> 12 === type; };
}

function status(path, follows, options) {
  try {
    return new Stats(binding.status(pathOf(path), follows));
  } catch (error) {
    if (options?.throwIfNoEntry === false && ['ENOENT', 'ENOTDIR', 'EACCES'].includes(error.code)) return undefined;
    throw error;
  }
}

// A file is read whole when it is opened, and standard input when it is first read.
const descriptors = new Map();
let lastDescriptor = 2;

function opened(descriptor) {
  if (descriptor === 0 && !descriptors.has(0)) descriptors.set(0, { bytes: binding.readInput(), position: 0 });
  if (!descriptors.has(descriptor)) throw coded(Error, 'EBADF', 'EBADF: bad file descriptor');
  return descriptors.get(descriptor);
}

function readFileSync(path, options) {
  let bytes;
  if (typeof path === 'number' || path === '/dev/stdin') {
    const file = opened(typeof path === 'number' ? path : 0);
    bytes = Buffer.from(file.bytes.subarray(file.position));
    file.position = file.bytes.length;
  } else {
    bytes = Buffer.from(binding.readFile(pathOf(path)).buffer);
  }
  const { encoding } = optionsOf(options);
  return encoding ? bytes.toString(encoding) : bytes;
}

function readdirSync(path, options) {
  const { recursive, withFileTypes } = optionsOf(options);
  const found = [];
  const folders = [''];
  for (const folder of folders) {
    const parent = folder ? require('path').join(pathOf(path), folder) : pathOf(path);
    for (const name of binding.readFolder(parent)) {
      const mode = recursive || withFileTypes ? binding.status(`${parent}/${name}`, false)[0] : 0;
      const [entry, whole] = [new Dirent(name, parent, mode), folder ? `${folder}/${name}` : name];
      found.push(withFileTypes ? entry : whole);
      if (recursive && entry.isDirectory()) folders.push(whole);
    }
  }
  return found;
}

function writeSync(descriptor, data, ...rest) {
  if (descriptor !== 1 && descriptor !== 2) binding.unsupported('writing files');
  const [offset = 0, length = Infinity] = rest;
  const bytes = typeof data === 'string' ? Buffer.from(data, rest[1]) : data.subarray(offset, offset + length);
  binding.write(descriptor, bytes);
  return bytes.length;
}

const fs = (module.exports = {
  constants,
  Dirent,
  Stats,
  readFileSync,
  readdirSync,
  writeSync,
  statSync: (path, options) => status(path, true, options),
  lstatSync: (path, options) => status(path, false, options),
  realpathSync: (path) => binding.realPath(pathOf(path)),
  fstatSync: (descriptor) => new Stats(opened(descriptor).status ?? [TYPES.FIFO << 12, 0, 0]),
  closeSync: (descriptor) => void (opened(descriptor), descriptors.delete(descriptor)),

  writeFileSync(path, data, options) {
    writeSync({ '/dev/stdout': 1, '/dev/stderr': 2 }[path] ?? path, Buffer.from(data, optionsOf(options).encoding));
  },

  accessSync(path, mode = 0) {
    status(path, true);
    if (mode & constants.W_OK) throw coded(Error, 'EROFS', `EROFS: read-only file system, access '${path}'`);
  },

  existsSync(path) {
    try {
      return Boolean(status(path, true));
    } catch {
      return false;
    }
  },

  openSync(path, flags = 'r') {
    if (flags !== 'r' && flags !== 'rs' && flags !== 0) binding.unsupported('writing files');
    const file = { bytes: binding.readFile(pathOf(path)), status: binding.status(pathOf(path), true), position: 0 };
    descriptors.set(++lastDescriptor, file);
    return lastDescriptor;
  },

  readSync(descriptor, target, offset, length, position) {
    if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
    const file = opened(descriptor);
    const start = (position ?? -1) < 0 ? file.position : Number(position);
    const bytes = file.bytes.subarray(start, start + (length ?? target.byteLength - (offset ?? 0)));
    new Uint8Array(target.buffer, target.byteOffset, target.byteLength).set(bytes, offset);
    if ((position ?? -1) < 0) file.position += bytes.length;
    return bytes.length;
  },
});

// These do their work in the next turn of the event loop.
for (const name of ['access', 'close', 'fstat', 'lstat', 'open', 'read', 'readFile', 'readdir', 'realpath', 'stat']) {
  const work = fs[`${name}Sync`];
  fs[name] = (...values) => {
    const callback = expect('function', 'cb', values.pop());
    require('timers').setImmediate(() => {
      let results;
      try {
        results = [null, work(...values), ...(name === 'read' ? [values[1]] : [])];
      } catch (error) {
        results = [error];
      }
      callback(...results);
    });
  };
}
fs.realpathSync.native = fs.realpathSync;
fs.realpath.native = fs.realpath;
lazily(fs, 'promises', () => require('fs/promises'));

const LACKING = 'appendFile chmod chown copyFile cp glob link mkdir mkdtemp opendir readlink rename rm rmdir symlink';
lacks(fs, 'fs', `${LACKING} truncate unlink utimes`.replace(/\w+/g, '$& $&Sync'));
lacks(fs, 'fs', 'ReadStream WriteStream createReadStream createWriteStream unwatchFile watch watchFile write writeFile');
