// What generators, async functions, `eval` and `arguments` show of themselves.
function* generator(a) { const kept = { a }; try { yield* [kept, yield [1]]; } finally { yield kept.a + "!"; } }
async function later(x) { return { got: await x }; }
async function* stream() { yield later([1]); yield* [later("two")]; }
console.log(generator, later, stream, async () => {}, generator(), stream());
for (const f of [generator, later, stream]) {
  const kind = Object.getPrototypeOf(f);
  console.log(kind.constructor.name, Reflect.ownKeys(f), Reflect.ownKeys(kind).map(String).sort(), f.bind().name);
  try { new f(); } catch (error) { console.log(error.name); }
}
const running = generator("text");
console.log(running.next(), running.next({ sent: 1 }), running.next(), running.return([2]), running.next(), running.next());

console.log((function (a) { eval("var b = [a]; function c() { return { b }; }"); return eval("c")(); })({ a: 1 }));
console.log(Function("a", "b", "return () => [a, b]")("x", "y")(), String(Function("a", "b", "")));
with ({ inner: { name: "held" } }) console.log(inner, ((strings, value) => [strings, strings.raw, value])`a\t${inner}`);
(function f(a) {
  console.log(arguments.callee === f, Object.getOwnPropertyDescriptor(arguments, "callee").enumerable, [...arguments]);
  arguments.callee = "other";
  delete arguments[Symbol.iterator];
  console.log(arguments.callee, Reflect.ownKeys(arguments), Object.getPrototypeOf(arguments) === Object.prototype);
})([1]);
console.log((0, eval)("var made = 1; function also() {} made"), delete globalThis.made, delete also, typeof also);

(async () => {
  for await (const item of stream()) console.log(item);
  const it = stream();
  console.log(await Promise.all([it.next(), it.return(later(3)), it.next()]));
})();
