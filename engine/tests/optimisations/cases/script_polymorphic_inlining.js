// A call with two known targets inlines both.
// ! switch polymorphic_inlining
// ! Xor: 1, off 0
// ! CallCode: fewer
class Flip { apply(x) { return x ^ 1; } }
class Keep { apply(x) { return x; } }
function f(action, x) {
  return action.apply(x);
}
const actions = [new Flip(), new Keep()];
for (let run = 0; run < 10; run++) f(actions[run & 1], run);
expect(5, actions[0], 4);
expect(4, actions[1], 4);
