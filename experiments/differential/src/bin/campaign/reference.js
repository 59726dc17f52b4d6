// Answers the campaign's requests in Node, each in a global scope of its own.
const { format } = require('util');
const vm = require('vm');

let answer;
process.on('unhandledRejection', (reason) => { answer.failure ??= `unhandled rejection: ${format(reason)}`; });

(async () => {
  for await (const line of require('readline').createInterface({ input: process.stdin })) {
    answer = { stdout: '', failure: null, counts: {} };
    const scope = vm.createContext(vm.constants?.DONT_CONTEXTIFY, { microtaskMode: 'afterEvaluate' });
    scope.console = { log(...values) { answer.stdout += format(...values) + '\n'; } };
    try {
      vm.runInContext(JSON.parse(line).source, scope, { timeout: Number(process.argv[1]) });
    } catch (error) {
      answer.failure = error?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? 'it hung' : format(error);
    }
    await new Promise(setImmediate);
    process.stdout.write(JSON.stringify(answer) + '\n');
  }
})();
