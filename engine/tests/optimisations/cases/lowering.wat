;; A signed division lowers to guards, a branch for -1, and the machine's division.
;; ! DivS: 0
;; ! QuotientS: 1
;; ! Branch: 1
;; ! TrapIf: 2
;; ! f 7 -2 = -3
;; ! f 7 -1 = -7
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.div_s (local.get $a) (local.get $b)))
