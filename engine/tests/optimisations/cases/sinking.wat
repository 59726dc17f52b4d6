;; A value is computed only on the path that uses it.
;; ! switch sink
;; ! Mul at entry: 0, off 1
;; ! LoadState at entry: 0, off 1
;; ! f 2 3 = 11
;; ! f 0 3 = 0
(global $g (export "g") (mut i32) (i32.const 5))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32)
  (local.set $x (i32.add (i32.mul (local.get $a) (local.get $b)) (global.get $g)))
  (if (local.get $a) (then (return (local.get $x))))
  (i32.const 0))
