;; A load survives a merge, a loop and a store to other bytes.
;; ! switch linear_load_elimination
;; ! without unroll
;; ! Load: 1, off 2
;; ! f 8 3 = 0
(memory 1)
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $x i32)
  (local.set $x (i32.load (local.get $a)))
  (if (local.get $b) (then (i32.store offset=4 (local.get $a) (local.get $b))))
  (loop $again (br_if $again (local.tee $b (i32.shr_u (local.get $b) (i32.const 1)))))
  (i32.add (local.get $x) (i32.load (local.get $a))))
