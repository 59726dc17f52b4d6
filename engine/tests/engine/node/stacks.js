// The functions and lines of an error's frames in this file.
const frames = ({ stack }) => [...stack.matchAll(/at (?:new )?(\w+) \((.*):(\d+):\d+\)/g)]
  .filter(([, , file]) => file === __filename).map(([, name, , line]) => `${name}:${line}`).join(' ');

class Refusal extends Error {}

function inner(n) {
  if (n % 4 === 0) return new Refusal('made');
  if (n % 4 === 1) return null.member;
  if (n % 4 === 2) return { stack: '' };
  const holder = {};
  Error.captureStackTrace(holder, inner);
  return holder;
}

function middle(n) {
  return inner(n);
}

function outer(n) {
  try {
    return middle(n);
  } catch (error) {
    return error;
  }
}

function main() {
  const seen = new Set();
  for (let n = 0; n < 120; n++) seen.add(frames(outer(n)));
  console.log(seen);
  Error.stackTraceLimit = 2;
  console.log(frames(outer(0)));
  Error.prepareStackTrace = (error, sites) => sites.map((site) => [site.getFunctionName(), site.getLineNumber()]);
  console.log(outer(0).stack);
}
main();
