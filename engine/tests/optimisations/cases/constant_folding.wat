;; Operations on constants are evaluated.
;; ! switch constant_folding
;; ! without constant_propagation
;; ! without reassociation
;; ! Mul: 0, off 1
;; ! f 1 0 = 22
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.add (local.get $a) (i32.mul (i32.const 3) (i32.const 7))))
