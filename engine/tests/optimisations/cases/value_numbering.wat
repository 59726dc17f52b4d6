;; Equal operations are shared, across blocks too.
;; ! switch value_numbering
;; ! Mul: 1, off 2
;; ! f 3 4 = 24
;; ! f 0 4 = 0
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32)
  (local.set $x (i32.mul (local.get $a) (local.get $b)))
  (if (result i32) (local.get $x) (then (i32.add (local.get $x) (i32.mul (local.get $b) (local.get $a)))) (else (i32.const 0))))
