// Adds points until it is compiled, and then deoptimises on a fraction.
function add(a, b) {
  return { x: a.x + b.x, y: a.y + b.y };
}

let sum = { x: 0, y: 0 };
for (let i = 0; i < 20000; i++) sum = add(sum, { x: i % 3, y: 1 });
sum = add(sum, { x: 0.5, y: 0 });
console.log(sum.x, sum.y);
