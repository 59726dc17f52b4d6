;; A load does not sink past a store that overwrites it.
;; ! switch sink
;; ! LoadState at entry: 1
;; ! f 2 3 = 5
(global $g (export "g") (mut i32) (i32.const 5))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32)
  (local.set $x (global.get $g))
  (global.set $g (local.get $b))
  (if (local.get $a) (then (return (local.get $x))))
  (i32.const 0))
