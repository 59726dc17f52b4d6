;; A signed comparison decides the unsigned one, once ranges show that neither value is negative.
;; ! switch constant_propagation
;; ! Trap: 0, off 1
;; ! f 1 2 = 1
;; ! f -1 2 = 0
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (if (i32.ge_s (local.get $a) (i32.const 0))
    (then (if (i32.lt_s (local.get $a) (local.get $b))
      (then (if (i32.ge_u (local.get $a) (local.get $b)) (then unreachable)) (return (local.get $a))))))
  (i32.const 0))
