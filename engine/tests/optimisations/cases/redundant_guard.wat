;; A second division by the same value does not test it for zero again.
;; ! switch branch_elimination
;; ! without constant_propagation
;; ! TrapIf: 1, off 2
;; ! f 12 4 8 = 5
(func (export "f") (param $a i32) (param $b i32) (param $c i32) (result i32)
  (i32.add (i32.div_u (local.get $a) (local.get $b)) (i32.div_u (local.get $c) (local.get $b))))
