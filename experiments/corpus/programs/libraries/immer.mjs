// Immer edits a frozen state through proxies, and undoes the edits from their patches.
import { applyPatches, enableMapSet, enablePatches, freeze, produceWithPatches } from 'immer';

enableMapSet();
enablePatches();
const start = freeze({ orders: orders(60), flagged: new Set(), notes: new Map() }, true);

export function benchmark() {
  const [next, undo] = [numbers(5), []];
  let state = start;
  for (let step = 0; step < 400; step++) {
    const [edited, , inverse] = produceWithPatches(state, (draft) => {
      const order = draft.orders[next(draft.orders.length)];
      order.paid = !order.paid;
      for (const line of order.lines) line.cents += step % 3;
      if (step % 4 === 0) order.lines.push({ item: 'oar', count: 2, cents: step });
      if (step % 9 === 0) order.lines.sort((a, b) => a.cents - b.cents).pop();
      if (step % 5 === 0) draft.flagged.add(order.port);
      draft.notes.set(order.id % 8, { by: order.customer.name, step });
    });
    state = edited;
    undo.unshift(...inverse);
  }
  check('24f23e43', state.orders, [...state.flagged], [...state.notes], applyPatches(state, undo).orders);
}
