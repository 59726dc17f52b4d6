;; A divisor that is known to be positive needs no guards.
;; ! switch constant_propagation
;; ! TrapIf: 0, off 2
;; ! f -9 2 = -3
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.div_s (local.get $a) (i32.add (i32.and (local.get $b) (i32.const 15)) (i32.const 1))))
