// `os`. It describes the same machine everywhere, so that runs are repeatable.
'use strict';
const { lacks } = require('internal/support');

module.exports = {
  EOL: '\n',
  devNull: '/dev/null',
  constants: { signals: {}, errno: {} },
  arch: () => process.arch,
  availableParallelism: () => 1,
  cpus: () => [{ model: 'unknown', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  endianness: () => 'LE',
  homedir: () => process.env.HOME ?? '/',
  hostname: () => 'localhost',
  machine: () => 'x86_64',
  platform: () => process.platform,
  release: () => '0.0.0',
  tmpdir: () => process.env.TMPDIR ?? '/tmp',
  type: () => 'Linux',
};
lacks(module.exports, 'os', 'freemem loadavg networkInterfaces totalmem uptime userInfo version');
