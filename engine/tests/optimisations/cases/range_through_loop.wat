;; A counter that starts at 0 and stays below a bound is never negative.
;; ! switch constant_propagation
;; ! without unroll
;; ! Trap: 0, off 1
;; ! f 4 0 = 6
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $i i32)
  (block $done
    (loop $again
      (br_if $done (i32.ge_s (local.get $i) (local.get $a)))
      (if (i32.lt_s (local.get $i) (i32.const 0)) (then unreachable))
      (local.set $b (i32.add (local.get $b) (local.get $i)))
      (local.set $i (i32.add (local.get $i) (i32.const 1)))
      (br $again)))
  (local.get $b))
