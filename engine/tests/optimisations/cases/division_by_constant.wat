;; Division by a constant is a multiplication.
;; ! switch strength_reduction
;; ! QuotientU: 0, off 1
;; ! TrapIf: 0
;; ! f 100 0 = 14
;; ! f -1 0 = 613566756
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.div_u (local.get $a) (i32.const 7)))
