// Runs each case often enough to compile it, and prints what it gives each time that changes.
function show(value) {
  if (Object.is(value, -0)) return "-0";
  if (typeof value === "string") return `'${value}'`;
  if (typeof value === "function") return `function ${value.name}`;
  if (Array.isArray(value)) return `[${Array.from(value, show).join(", ")}]`;
  if (value === null || typeof value !== "object") return String(value);
  return `{${Object.keys(value).map((key) => `${key}: ${show(value[key])}`).join(", ")}}`;
}

function outcome(action, input) {
  try {
    return show(action(...input));
  } catch (error) {
    return `throws ${error instanceof Error ? error.name : show(error)}`;
  }
}

// Each phase is a list of arguments. The function gets hot on one before it meets the next.
exports.check = function (name, action, ...phases) {
  const seen = [];
  for (const input of phases.length ? phases : [[]]) {
    for (let round = 0; round < 24; round++) {
      const text = outcome(action, input);
      if (round === 0 || text !== seen[seen.length - 1]) seen.push(text);
    }
  }
  console.log(`${name}: ${seen.join(" | ")}`);
};
