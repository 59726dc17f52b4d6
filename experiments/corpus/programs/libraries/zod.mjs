// Zod validates records, some of them wrong, both at once and asynchronously.
import { z } from 'zod';

const Line = z.object({ item: z.string().min(4).transform((item) => item.toUpperCase()), count: z.int().max(8), cents: z.number().multipleOf(50) });
const Customer = z.strictObject({ name: z.string().regex(/^Skipper \d+$/), email: z.email(), since: z.number().min(1992) });
const Order = z.object({
  id: z.union([z.string(), z.number().nonnegative()]),
  port: z.enum(['Bergen', 'Cádiz', 'Hobart', 'Leith', 'Osaka', 'Valparaíso']),
  paid: z.boolean(),
  note: z.string().default('none'),
  customer: Customer,
  lines: z.array(Line).nonempty(),
});
const Approved = Order.extend({ customer: Customer.refine(async (customer) => (await customer.since) % 5 !== 0, 'no credit') });

const all = orders(700);
const summary = (result) => (result.success ? result.data.lines[0].item : result.error.issues.map((issue) => issue.path.join('.')).sort());

export async function benchmark() {
  const later = await Promise.all(all.map((order) => Approved.safeParseAsync(order)));
  check('87dccc4c', all.map((order) => summary(Order.safeParse(order))), later.map(summary));
}
