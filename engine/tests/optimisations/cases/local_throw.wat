;; A throw in an inlined callee is a jump to the handler, and its exception is never allocated.
;; ! switch escape_analysis
;; ! without unroll
;; ! Allocate: 0, off 1
;; ! Throw: 0
;; ! Catch: 0
;; ! f 3 = -4
;; ! f 200 = 100
(tag $found (param i32))
(func $check (param i32) (if (i32.eq (local.get 0) (i32.const 100)) (then (throw $found (local.get 0)))))
(func (export "f") (param $n i32) (result i32)
  (try_table (catch $found 0)
    (loop
      (call $check (local.get $n))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
  (i32.const -4))
