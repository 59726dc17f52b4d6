;; A global leaves a loop that writes only memory.
;; ! switch hoist
;; ! without unroll
;; ! LoadState in loops: 0, off 1
;; ! f 3 0 = 0
(memory 1)
(global $g (export "g") (mut i32) (i32.const 5))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (loop $again
    (i32.store (local.get $a) (global.get $g))
    (br_if $again (local.tee $a (i32.sub (local.get $a) (i32.const 1)))))
  (local.get $a))
