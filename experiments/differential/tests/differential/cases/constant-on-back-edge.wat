;; The back edge of a phi is a constant that is made after the edge's control.
(module
  (global $g (mut i64) (i64.const 5))
  (func (export "f") (result i32) (local $result i32) (local $counter i32)
    (block $done
      (loop $again
        (br_if $done (i32.eq (local.get $counter) (i32.const -24)))
        ;; Too long to be unrolled.
        (global.set $g
          (i64.shr_s (i64.shr_s (i64.or (i64.const 1) (i64.extend_i32_u (i32.const 1))) (i64.const 1)) (i64.const 0)))
        (local.set $result (i32.const -128))
        (local.set $counter (i32.add (local.get $counter) (i32.const -3)))
        (br $again)))
    (local.get $result)))
