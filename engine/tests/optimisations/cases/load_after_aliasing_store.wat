;; A store through another address may change what was loaded.
;; ! switch load_elimination
;; ! Load: 2
;; ! f 8 8 = 7
;; ! f 8 16 = 0
(memory 1)
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32)
  (local.set $x (i32.load (local.get $a)))
  (if (local.get $b) (then (i32.store (local.get $b) (i32.const 7))))
  (i32.add (local.get $x) (i32.load (local.get $a))))
