const attempt = (specifier) => {
  try {
    return require(specifier);
  } catch (error) {
    return error.code;
  }
};

console.log(attempt('./modules/parts/detected.js'), attempt('./modules/parts/slow.mjs'), attempt('absent'));
import('./modules/main.mjs').then(({ done }) => console.log(done));
