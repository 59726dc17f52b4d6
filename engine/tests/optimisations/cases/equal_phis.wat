;; Two variables that always agree share a phi.
;; ! switch value_numbering
;; ! Phi: 1, off 2
;; ! f 3 4 = 9
;; ! f 0 4 = 16
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32) (local $s i32)
  (if (local.get $a)
    (then (local.set $x (local.get $a)) (local.set $s (local.get $a)))
    (else (local.set $x (local.get $b)) (local.set $s (local.get $b))))
  (i32.mul (local.get $x) (local.get $s)))
