;; Stores before and in a branch are dead if the place is overwritten after the merge, or on entering a loop.
;; ! switch path_store_elimination
;; ! without unroll
;; ! StoreState: 2, off 5
;; ! f 0 = 8
;; ! f 3 = 8
(global $merged (mut i32) (i32.const 0))
(global $looped (mut i32) (i32.const 0))
(func (export "f") (param $n i32) (result i32)
  (global.set $merged (i32.const 1))
  (if (local.get $n) (then (global.set $merged (i32.const 2))))
  (global.set $merged (i32.const 7))
  (global.set $looped (i32.const 5))
  (loop $again
    (global.set $looped (i32.const 1))
    (br_if $again (i32.gt_s (local.tee $n (i32.sub (local.get $n) (i32.const 1))) (i32.const 0))))
  (i32.add (global.get $merged) (global.get $looped)))
