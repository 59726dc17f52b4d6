;; A value that only feeds itself around a loop is dead.
;; ! switch dead_code
;; ! without unroll
;; ! Mul: 0, off 1
;; ! Phi: 1, off 2
;; ! f 3 2 = 0
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (loop $again
    (local.set $b (i32.mul (local.get $b) (local.get $b)))
    (br_if $again (local.tee $a (i32.sub (local.get $a) (i32.const 1)))))
  (local.get $a))
