;; A store to a global that is overwritten at once is dead.
;; ! switch store_elimination
;; ! StoreState: 1, off 2
;; ! f 8 3 = 3
(global $g (export "g") (mut i32) (i32.const 5))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (global.set $g (local.get $a))
  (global.set $g (local.get $b))
  (global.get $g))
