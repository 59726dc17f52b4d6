;; Memory is as finely divided across an inlined call as anywhere. The callee stores to a field that the caller never did.
;; The caller's next load of it is forwarded, and its load of another field leaves the loop.
;; ! switch ir_inlining
;; ! without peel
;; ! without unroll
;; ! LoadField in loops: 0, off 2
;; ! f 3 4 = 18
(type $pair (struct (field (mut i32)) (field (mut i32))))
(type $setter (func (param (ref $pair) i32)))
(global $pair (ref $pair) (struct.new $pair (i32.const 0) (i32.const 4)))
(elem declare func $set)
(func $set (type $setter) (struct.set $pair 0 (local.get 0) (local.get 1)))
(func (export "f") (param $n i32) (param i32) (result i32) (local $sum i32)
  (local.set $sum (i32.sub (struct.get $pair 1 (global.get $pair)) (local.get 1)))
  (loop
    (call_ref $setter (global.get $pair) (local.get $n) (ref.func $set))
    (local.set $sum (i32.add (local.get $sum)
      (i32.add (struct.get $pair 0 (global.get $pair)) (struct.get $pair 1 (global.get $pair)))))
    (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (local.get $sum))
