// Lodash groups, sorts, copies and merges records, and fills a template.
const _ = require('lodash');

const all = orders(1000);
const total = (order) => _.sumBy(order.lines, (line) => line.count * line.cents);

function benchmark() {
  const copy = _.cloneDeep(all);
  const byPort = _(copy).filter('paid').groupBy('port').mapValues((group) => _.round(_.meanBy(group, total), 2)).value();
  const best = _.take(_.orderBy(copy, ['customer.since', total, 'id'], ['asc', 'desc', 'asc']), 30);
  const items = _.countBy(_.flatMap(copy, 'lines'), (line) => _.camelCase(line.item));
  const customers = _.uniqWith(_.map(_.take(copy, 150), 'customer'), _.isEqual);
  const merged = _.reduce(_.chunk(copy, 10), (sum, chunk) => _.merge(sum, _.keyBy(chunk, 'port')), {});
  const letter = _.template('<%- customer.name %> owes <% _.each(lines, (line) => { %><%= line.count %> <%- line.item %>; <% }) %>');
  check('e4044abf', _.isEqual(copy, all), byPort, _.map(best, 'id'), items, customers.length, merged, ..._.map(best, letter));
}
