// RxJS sends values from generators and promises through chains of operators.
const rx = require('rxjs');

const all = orders(600);

function* linesOf(order) {
  for (const line of order.lines) yield { ...line, port: order.port };
}

async function* arriving() {
  for (const order of all) yield await order;
}

async function priced(line) {
  return { ...line, total: (await line.count) * line.cents };
}

async function benchmark() {
  const byPort = rx.from(arriving()).pipe(
    rx.filter((order) => order.paid),
    rx.concatMap(linesOf),
    rx.mergeMap(priced, 4),
    rx.groupBy((line) => line.port),
    rx.mergeMap((group) => group.pipe(rx.reduce((sum, line) => sum + line.total, 0), rx.map((sum) => [group.key, sum]))),
    rx.toArray(),
  );
  const peaks = rx.range(0, 10000).pipe(
    rx.scan((state, n) => (state * 31 + n) % 1013, 1),
    rx.bufferCount(8, 4),
    rx.switchMap((window) => rx.of(...window).pipe(rx.max())),
    rx.distinctUntilChanged(),
    rx.pairwise(),
    rx.takeLast(40),
    rx.toArray(),
  );
  check('bd2241f9', await rx.lastValueFrom(rx.forkJoin([byPort, peaks])));
}
