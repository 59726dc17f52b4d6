// MobX keeps totals up to date as observable orders change.
const { autorun, computed, observable, runInAction, toJS } = require('mobx');

const plain = orders(120);

function benchmark() {
  const [next, all, log] = [numbers(9), observable(plain), []];
  const totals = all.map((order) => computed(() => order.lines.reduce((sum, line) => sum + line.count * line.cents, 0)));
  const owed = (port) => all.reduce((sum, order, id) => (order.port === port && !order.paid ? sum + totals[id].get() : sum), 0);
  const stops = [...new Set(plain.map((order) => order.port))].map((port) => autorun(() => log.push(owed(port))));
  for (let step = 0; step < 200; step++) {
    runInAction(() => {
      const order = all[next(all.length)];
      order.lines[0].count++;
      if (step % 3 === 0) order.paid = !order.paid;
      if (step % 7 === 0) order.lines.push({ item: 'oar', count: 1, cents: step });
    });
  }
  stops.forEach((stop) => stop());
  check('abeddb0e', log, toJS(all).slice(0, 10));
}
