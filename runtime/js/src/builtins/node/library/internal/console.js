// The rarer methods of `console`.
'use strict';

const { error, log } = binding;
const counts = new Map();
const starts = new Map();

function duration(milliseconds) {
  return milliseconds < 1000 ? `${Number(milliseconds.toFixed(3))}ms` : `${(milliseconds / 1000).toFixed(3)}s`;
}

function logTime(method, label, values) {
  if (!starts.has(label)) return error(`Warning: No such label '${label}' for console.${method}()`);
  log('%s: %s', label, duration(binding.now() - starts.get(label)), ...values);
}

function group(...labels) {
  if (labels.length > 0) log(...labels);
  binding.indent(1);
}

const isObject = (value) => Object(value) === value;

// A list of columns, each with its heading first.
function columnsOf(data, wanted) {
  const cell = (value) => {
    const isLarge = isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2;
    return binding.inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
  };
  if (data instanceof Map || data instanceof Set) {
    const values = [...data.values()].map(cell);
    const keys = data instanceof Map ? [['Key', ...[...data.keys()].map(cell)]] : [];
    return [['(iteration index)', ...values.map((_, index) => `${index}`)], ...keys, ['Values', ...values]];
  }
  const rows = Object.values(data);
  const names = wanted ?? Object.keys(Object.assign({}, ...rows.filter(isObject)));
  const named = (name) => [name, ...rows.map((row) => (isObject(row) && Object.hasOwn(row, name) ? cell(row[name]) : ''))];
  const plain = wanted || rows.every(isObject) ? [] : [['Values', ...rows.map((row) => (isObject(row) ? '' : cell(row)))]];
  return [['(index)', ...Object.keys(data)], ...names.map(named), ...plain];
}

function table(data, wanted) {
  if (typeof data !== 'object' || data === null) return log(data);
  const columns = columnsOf(data, wanted);
  const widths = columns.map((column) => column.reduce((width, cell) => Math.max(width, cell.length), 0));
  const rule = ([left, middle, right]) => left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const line = (_, row) => `│ ${columns.map((column, index) => column[row].padEnd(widths[index])).join(' │ ')} │`;
  const [heading, ...lines] = columns[0].map(line);
  log([rule('┌┬┐'), heading, rule('├┼┤'), ...lines, rule('└┴┘')].join('\n'));
}

module.exports = {
  clear() {},
  count(label = 'default') {
    counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
    log(`${label}: ${counts.get(`${label}`)}`);
  },
  countReset: (label = 'default') => void counts.delete(`${label}`),
  dir: (value, options) => log(binding.inspect(value, { customInspect: false, ...options })),
  dirxml: log,
  group,
  groupCollapsed: group,
  groupEnd: () => binding.indent(-1),
  table,
  time: (label = 'default') => void (starts.has(`${label}`) || starts.set(`${label}`, binding.now())),
  timeLog: (label = 'default', ...values) => logTime('timeLog', `${label}`, values),
  timeEnd(label = 'default') {
    logTime('timeEnd', `${label}`, []);
    starts.delete(`${label}`);
  },
  trace: function trace(...values) {
    const holder = { name: 'Trace', message: binding.format(...values) };
    Error.captureStackTrace(holder, trace);
    error(holder.stack);
  },
};
