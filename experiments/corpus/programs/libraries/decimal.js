// Decimal.js works out roots, logarithms and angles to 120 digits, and a loan to the cent.
const Decimal = require('decimal.js').clone({ precision: 120 });

function benchmark() {
  const results = [];
  for (let n = 2; n < 8; n++) {
    const x = new Decimal(n).div(7);
    results.push(x.sqrt(), x.cbrt(), x.ln(), x.exp(), x.sin(), x.atan(), x.pow('2.5'), x.toFraction(1e6), x.toHex(40));
  }
  let debt = new Decimal('250000');
  for (let month = 0; month < 360; month++) debt = debt.times('1.0035').minus('1222.54').toDecimalPlaces(2);
  check('46ee0083', results, debt);
}
