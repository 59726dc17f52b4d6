;; A store that is overwritten at once is dead.
;; ! switch store_elimination
;; ! Store: 1, off 2
;; ! f 8 3 = 0
(memory 1)
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.store (local.get $a) (i32.const 1))
  (i32.store (local.get $a) (local.get $b))
  (i32.const 0))
