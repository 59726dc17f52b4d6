// For Node; the local zone here is always UTC.
process.env.TZ = 'UTC';
const log = (...values) => console.log(...values);
const attempt = (action) => { try { return action(); } catch (error) { return error.name; } };

for (const time of [0, -1, 951827696789, -62198755200000, 8.64e15, -8.64e15, 8.64e15 + 1]) {
  const date = new Date(time);
  log(date, `${date}`, date.toUTCString(), date.toLocaleString(), JSON.stringify(date), date.getDay(), date.getYear());
}
let sum = 0;
for (let day = -150000; day < 150000; day += 97) {
  const date = new Date(day * 864e5);
  sum = (sum * 31 + date.getFullYear() + 13 * date.getMonth() + 7 * date.getDate()) % 1000003;
  if (Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) !== day * 864e5) log('not the same', day);
}
log(sum, new Date(99, 12, 0, 25), new Date(2024, 1, 30), Date.UTC(), Date.UTC(2017), new Date(new Date(5)), new Date(null));

const date = new Date(NaN);
log(date.setHours(1), date.setFullYear(2000, 1), date.setMinutes(61, 1), date.setUTCDate(0), date.setYear(5), date);
log(date + 1, date - 1, attempt(() => new Date(NaN).toISOString()), attempt(() => Date.prototype.getTime()), typeof Date());

for (const text of [
  '2021', '2021-03', '2021-03-07', '2021-03-07T04:05', '2021-03-07T04:05:06.7891Z', '2021-03-07T24:00:00+01:30',
  '+012021-03-07T00:00:00-0100', '-000000-01-01T00:00:00Z', '2021-02-31', '2021-13-01', '2021-03-07T25:00', '2021-03-07T04',
  '2021-03-07 04:05:06', '2021-03-07 04:05:06.5 +0200', '2021/3/7', '3/7/2021 16:05', '3/7/21', '3-7-75', 'March 7, 2021',
  '7 Mar 2021 4:05 PM EST', 'Mar 7 2021 12:00 am', 'Sun, 07 Mar 2021 04:05:06 GMT', '2021 March 7', 'Mar 7', '07-Mar-2021',
  'Sun Mar 07 2021 04:05:06 GMT-0130 (Some (odd) zone)', 'Mar 7 2021 UTC+2', 'Mar 7 2021 13:00 pm', 'Mar 7 2021 later', '', 'soon',
]) log(text, new Date(text));
