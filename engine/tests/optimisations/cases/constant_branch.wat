;; A branch on a constant goes, and so does the code that only it could reach.
;; ! switch constant_folding
;; ! without constant_propagation
;; ! Branch: 0, off 1
;; ! Mul: 0, off 1
;; ! f 3 4 = 7
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (if (result i32) (i32.const 0) (then (i32.mul (local.get $a) (local.get $b))) (else (i32.add (local.get $a) (local.get $b)))))
