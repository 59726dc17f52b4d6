;; The back edge of a phi is a constant that is made after the edge's control.
(module
  (memory (export "memory") 1)
  (global $g (mut i32) (i32.const 1))
  (func (export "f") (local $result i32) (local $counter i32)
    (block $done
      (loop $again
        (br_if $done (i32.eqz (i32.lt_u (local.get $counter) (i32.const 3))))
        ;; This makes the loop too long to unroll, and leaves nothing behind.
        (global.get $g)
        (i32.trunc_sat_f32_u (f32.sub (f32.sub (f32.sub (f32.const 1) (f32.const 1)) (f32.const 1)) (f32.const 1)))
        (local.set $result (i32.const 1))
        (local.set $counter (i32.add (local.get $counter) (i32.const 1)))
        (br $again)))
    (i32.store (i32.const 1) (local.get $result))))
