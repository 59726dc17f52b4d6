// `tty`. No stream counts as a terminal, so output is the same wherever it goes.
'use strict';

exports.isatty = () => false;
require('internal/support').lacks(exports, 'tty', 'ReadStream');
exports.WriteStream = class WriteStream {
  hasColors() { return false; }
  getColorDepth() { return 1; }
};
