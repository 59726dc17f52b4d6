// Answers each line of JSON on standard input with one on standard output. See on_node.rs.
let compiled, instance;

const attempt = (action) => {
  try {
    return { Ok: action() };
  } catch (error) {
    return { Err: error instanceof WebAssembly.Exception ? "exception" : String(error.message) };
  }
};
const encode = (value) => (Object.is(value, -0) ? "-0" : String(value));
const exportsOf = (kind) => Object.entries(instance.exports).filter(([, value]) => value instanceof kind);

const requests = {
  compile: (bytes) => attempt(() => ((compiled = new WebAssembly.Module(new Uint8Array(bytes))), [])),
  instantiate: () => attempt(() => ((instance = new WebAssembly.Instance(compiled)), [])),
  call([name, texts]) {
    const values = texts.map((text) => (text.endsWith("n") ? BigInt(text.slice(0, -1)) : Number(text)));
    return attempt(() => [instance.exports[name](...values) ?? []].flat().map(encode));
  },
  state: () => [
    exportsOf(WebAssembly.Global).map(([name, global]) => [name, encode(global.value)]),
    exportsOf(WebAssembly.Memory).map(([name, { buffer }]) => {
      const used = 4 * (new Int32Array(buffer).findLastIndex((word) => word !== 0) + 1);
      return [name, buffer.byteLength, Buffer.from(buffer, 0, used).toString("latin1")];
    }),
  ],
};

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [request, argument] = JSON.parse(line);
  console.log(JSON.stringify(requests[request](argument)));
});
