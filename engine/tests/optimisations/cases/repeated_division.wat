;; A division is shared with an equal one before it, even where its own divisor needs no guards.
;; ! switch branch_elimination
;; ! QuotientS: 1, off 3
;; ! f -9 2 = -12
;; ! f 9 -1 = -17
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.add (i32.div_s (local.get $a) (local.get $b)) (i32.div_s (local.get $a) (local.get $b)))
  (if (result i32) (i32.gt_s (local.get $b) (i32.const 0))
    (then (i32.div_s (local.get $a) (local.get $b)))
    (else (i32.const 1)))
  (i32.add))
