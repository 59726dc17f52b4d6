// KaTeX sets formulas as HTML and MathML.
const katex = require('katex');

const FORMULAS = [
  (n) => String.raw`\sum_{k=1}^{${n}} \frac{(-1)^k}{k^2 + \sqrt[3]{x_k}} \le \int_0^\infty e^{-t^${n}} \, \mathrm{d}t`,
  (n) => String.raw`\begin{pmatrix} \cos\theta & -\sin\theta \\ \sin\theta & ${n}\alpha \end{pmatrix} \vec{v} = \lambda \hat{v}`,
  (n) => String.raw`h(t) = \begin{cases} \overbrace{a + b}^{\text{flood}} & t < ${n} \\ \left\lfloor \tfrac{t}{2} \right\rfloor & \text{else} \end{cases}`,
  (n) => String.raw`\def\pair#1#2{\langle #1, #2 \rangle} \pair{\mathbb{R}^${n}}{\binom{n}{k}} \xrightarrow{f} \color{blue}{\lim_{x \to 0} x}`,
];

function benchmark() {
  const pages = [];
  for (let n = 0; n < 10; n++) pages.push(...FORMULAS.map((formula) => katex.renderToString(formula(n), { displayMode: n % 2 === 0 })));
  check('a645802a', ...pages);
}
