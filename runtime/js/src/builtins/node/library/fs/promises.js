// `fs/promises`.
'use strict';
const fs = require('fs');
const { lacks } = require('internal/support');
const { promisify } = require('util');

exports.constants = fs.constants;
for (const name of ['access', 'lstat', 'readFile', 'readdir', 'realpath', 'stat']) exports[name] = promisify(fs[name]);
lacks(exports, 'fs.promises', `appendFile chmod copyFile cp glob mkdir mkdtemp open opendir readlink rename rm rmdir
  symlink unlink utimes watch writeFile`);
