;; A cheap value that two of three paths use is computed on each of them.
;; ! switch clone
;; ! Xor: 2, off 1
;; ! Xor at entry: 0, off 1
;; ! f 1 3 0 = 2
;; ! f 0 3 1 = 9
;; ! f 0 3 0 = 0
(func (export "f") (param $a i32) (param $b i32) (param $c i32) (result i32)
  (local $x i32)
  (local.set $x (i32.xor (local.get $a) (local.get $b)))
  (if (local.get $a) (then (return (local.get $x))))
  (if (local.get $c) (then (return (i32.mul (local.get $x) (local.get $b)))))
  (i32.const 0))
