;; A dominating branch decides the same condition.
;; ! switch branch_elimination
;; ! without constant_propagation
;; ! Branch: 1, off 2
;; ! Mul: 0, off 1
;; ! f 1 2 = 1
;; ! f 2 1 = 0
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (if (i32.lt_s (local.get $a) (local.get $b))
    (then (return (if (result i32) (i32.lt_s (local.get $a) (local.get $b)) (then (local.get $a)) (else (i32.mul (local.get $a) (local.get $b)))))))
  (i32.const 0))
