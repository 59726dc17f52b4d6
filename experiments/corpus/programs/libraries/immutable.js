// Immutable.js keeps a ledger in persistent maps, lists and sets.
const { List, Map: Ledger, OrderedSet, Range, fromJS, is } = require('immutable');

const plain = orders(800);

function benchmark() {
  const all = fromJS(plain);
  let ledger = Ledger();
  let customers = OrderedSet();
  all.forEach((order) => {
    order.get('lines').forEach((line) => {
      ledger = ledger.updateIn([order.get('port'), line.get('item')], 0, (sum) => sum + line.get('count') * line.get('cents'));
    });
    customers = customers.add(order.get('customer'));
  });
  let queue = List();
  for (let i = 0; i < 4000; i++) queue = i % 3 === 2 ? queue.shift().set(i % 7, i) : queue.push(i);
  const unpaid = all.filterNot((order) => order.get('paid')).groupBy((order) => order.get('port')).map((group) => group.size);
  const squares = Range(0, 5000).map((n) => (n * n) % 1009).toSet().sort().take(50);
  const totals = ledger.map((items) => items.sortBy((_, item) => item)).sortBy((_, port) => port);
  check('223c2139', totals, customers.size, queue.takeLast(20), unpaid.valueSeq().sort(), squares, is(all, fromJS(plain)));
}
