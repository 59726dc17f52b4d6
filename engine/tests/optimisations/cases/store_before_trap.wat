;; A store stays if a trap could show it.
;; ! switch store_elimination
;; ! StoreState: 2
;; ! f 8 2 = 4
(global $g (export "g") (mut i32) (i32.const 5))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (global.set $g (local.get $a))
  (global.set $g (i32.div_u (local.get $a) (local.get $b)))
  (global.get $g))
