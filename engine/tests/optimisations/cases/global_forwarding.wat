;; A global is not loaded again, since stores to memory cannot change it.
;; ! switch load_elimination
;; ! LoadState: 0, off 1
;; ! f 8 3 = 3
(memory 1)
(global $g (export "g") (mut i32) (i32.const 5))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (global.set $g (local.get $b))
  (i32.store (local.get $a) (local.get $a))
  (global.get $g))
