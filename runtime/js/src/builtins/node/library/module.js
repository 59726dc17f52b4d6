// `module`.
'use strict';
const { lacks } = require('internal/support');

const builtinModules = binding.builtinNames().split(' ');

module.exports = {
  builtinModules,
  isBuiltin: (name) => builtinModules.includes(name.replace(/^node:/, '')),
  createRequire(place) {
    const path = String(place).startsWith('file:') ? require('url').fileURLToPath(place) : place;
    return binding.requireFor(path.endsWith('/') ? `${path}index.js` : path);
  },
};
module.exports.Module = module.exports;
lacks(module.exports, 'module', 'SourceMap findSourceMap register registerHooks _load _nodeModulePaths _resolveFilename');
