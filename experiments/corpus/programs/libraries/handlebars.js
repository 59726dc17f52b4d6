// Handlebars compiles templates to functions, and fills them.
const Handlebars = require('handlebars');

const all = orders(300);
const LINE = '<tr class="{{#if @first}}first{{else if @last}}last{{/if}}"><td>{{item}}</td><td>{{money count cents}}</td></tr>\n';
const PAGE = `<h1>{{title}}</h1>
{{#each orders as |order number|}}
  <h2>{{number}}. {{#with customer}}{{name}} &lt;{{email}}&gt;{{/with}} at {{order.port}}, for {{../title}}</h2>
  {{#unless paid}}<p>{{{@root.warning}}}</p>{{/unless}}
  {{#each lines}}
    {{> line}}
  {{else}}
    Nothing.
  {{/each}}
{{/each}}`;

function environment() {
  const handlebars = Handlebars.create();
  handlebars.registerHelper('money', (count, cents) => ((count * cents) / 100).toFixed(2));
  handlebars.registerPartial('line', LINE);
  return handlebars;
}

const page = environment().compile(PAGE);

function benchmark() {
  const compiled = Array.from({ length: 6 }, (_, copies) => environment().precompile(PAGE.repeat(copies) + LINE));
  check('d1ba7d2c', page({ title: 'Ships & stores', warning: '<b>Unpaid</b>', orders: all }), ...compiled);
}
