// Long numerals. Each of the first lies half-way between two doubles, but for a last digit.
for (const zeros of [0, 3, 30, 200]) {
  const tail = "0".repeat(zeros) + "1";
  console.log(Number(`0b1${"0".repeat(52)}1${tail}`), Number(`0o400000000000000002${tail}`), Number(`0x200000000000010${tail}`));
  console.log(parseInt(`1${"0".repeat(26)}2${tail}`, 4), parseInt(`-80000000001${tail}`, 32), parseInt(`9007199254740993${tail}`));
}
console.log(0x2000000000000100000000000000000000001, 0x20_0000_0000_0001_0000_0000, -0o4000000000000000020000000000001, 04000000000000000020000000000001);
console.log(0b1000000000000000000000000000000000000000000000000000010000000000000000000000000000000000000001, 9007199254740993.0000000000000000001);
console.log(Number(`0x${"f".repeat(256)}`), Number(`0x${"0".repeat(400)}1`), Number(`0x${"f".repeat(13)}8${"0".repeat(242)}`));
for (const radix of [3, 7, 11, 36]) console.log(parseInt("1202".repeat(9), radix), parseInt("21".repeat(40), radix));
