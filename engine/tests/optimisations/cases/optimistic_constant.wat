;; `x` stays 1 only if the branch that would change it is never taken, which only optimism shows.
;; ! switch constant_propagation
;; ! without unroll
;; ! Mul: 0, off 2
;; ! f 5 9 = 9
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32)
  (local.set $x (i32.const 1))
  (loop $again
    (if (i32.ne (local.get $x) (i32.const 1)) (then (local.set $x (i32.mul (local.get $x) (local.get $a)))))
    (br_if $again (local.tee $a (i32.sub (local.get $a) (i32.const 1)))))
  (i32.mul (local.get $b) (local.get $x)))
