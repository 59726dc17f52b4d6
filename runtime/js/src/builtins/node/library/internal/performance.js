// The marks and measures of `performance`.
'use strict';

let entries = [];

function add(name, entryType, startTime, duration, detail = null) {
  entries.push({ name: `${name}`, entryType, startTime, duration, detail });
  return entries.at(-1);
}

function timeOf(mark) {
  const found = typeof mark === 'number' ? mark : entries.findLast((entry) => entry.name === mark)?.startTime;
  if (found === undefined) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return found;
}

const fits = (entry, name, type) => entry.name === (name ?? entry.name) && entry.entryType === (type ?? entry.entryType);
const select = (name, type) => entries.filter((entry) => fits(entry, name, type)).sort((a, b) => a.startTime - b.startTime);
const clear = (type) => (name) => void (entries = entries.filter((entry) => !fits(entry, name, type)));

module.exports = {
  timeOrigin: Date.now() - binding.now(),
  mark: (name, options) => add(name, 'mark', options?.startTime ?? binding.now(), 0, options?.detail),
  measure(name, from, to) {
    const { start = 0, end = binding.now(), detail } = typeof from === 'object' ? from : { start: from, end: to };
    return add(name, 'measure', timeOf(start), timeOf(end) - timeOf(start), detail);
  },
  getEntries: () => select(),
  getEntriesByName: select,
  getEntriesByType: (type) => select(undefined, type),
  clearMarks: clear('mark'),
  clearMeasures: clear('measure'),
};
