;; A store stays if one path may trap first, reads it, leaves it, or has a store that would show before its own trap.
;; ! switch path_store_elimination
;; ! StoreState: 6
;; ! Store: 6
;; ! f 0 = 11
;; ! f 4 = 2
(memory 1)
(global $trapping (mut i32) (i32.const 0))
(global $left (mut i32) (i32.const 0))
(global $shown (mut i32) (i32.const 0))
(func (export "f") (param $n i32) (result i32) (local $sum i32)
  (global.set $trapping (i32.const 1))
  (if (local.get $n) (then (local.set $sum (i32.load (local.get $n)))))
  (global.set $trapping (i32.const 2))
  (i32.store (i32.const 0) (i32.const 9))
  (if (i32.eqz (local.get $n)) (then (local.set $sum (i32.load8_u (i32.const 0)))))
  (i32.store (i32.const 0) (i32.const 3))
  (i32.store offset=8 (local.get $n) (i32.const 4))
  (if (i32.and (local.get $n) (i32.const 1)) (then (global.set $shown (i32.const 1))))
  (i32.store offset=8 (local.get $n) (i32.const 5))
  (global.set $left (i32.const 1))
  (i32.store offset=16 (local.get $n) (i32.const 6))
  (if (i32.and (local.get $n) (i32.const 2)) (then (i32.store offset=16 (local.get $n) (i32.const 7))))
  (global.set $left (i32.const 2))
  (if (i32.and (local.get $n) (i32.const 8)) (then (global.set $left (i32.const 3))))
  (i32.add (local.get $sum) (global.get $trapping)))
