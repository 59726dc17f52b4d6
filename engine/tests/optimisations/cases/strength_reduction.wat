;; Multiplication by a power of two is a shift.
;; ! switch strength_reduction
;; ! Mul: 0, off 1
;; ! Shl: 1, off 0
;; ! f 3 0 = 48
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.mul (local.get $a) (i32.const 16)))
