;; A loop that constant propagation finds unreachable, whose values die before its merges do.
(module
  (global $g (mut i32) (i32.const 0))
  (func (export "f") (param $x i32) (result i32) (local $outer i32) (local $inner i32)
    (block $done
      (loop $again
        (block $skip
          (local.set $inner (i32.const -1))
          (loop $never
            (br_if $skip (i32.ge_u (local.get $inner) (i32.const 3)))
            (local.set $inner (i32.const 1))
            (if (i32.eq (local.get $outer) (i32.const 1)) (then (return (i32.const 2))))
            (if (global.get $g) (then) (else (br_if $done (local.get $x))))
            (br_if $never (local.get $outer))))
        (local.set $outer (i32.add (local.get $outer) (i32.const 1)))
        (br_if $again (i32.lt_s (local.get $outer) (i32.const 2)))))
    (i32.const 1)))
