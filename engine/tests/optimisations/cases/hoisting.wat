;; An invariant operation leaves both loops.
;; ! switch hoist
;; ! without unroll
;; ! Mul in loops: 0, off 1
;; ! f 2 3 2 = 18
(func (export "f") (param $a i32) (param $b i32) (param $c i32) (result i32)
  (local $s i32) (local $i i32)
  (loop $outer
    (local.set $i (local.get $c))
    (loop $inner
      (local.set $s (i32.add (local.get $s) (i32.mul (local.get $a) (local.get $b))))
      (br_if $inner (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
    (br_if $outer (local.tee $c (i32.sub (local.get $c) (i32.const 1)))))
  (local.get $s))
