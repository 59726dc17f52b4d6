;; The back edge of a phi is a constant that is made after the edge's control.
(module
  (global $g (mut i32) (i32.const 0))
  (func (export "f") (result i32) (local $result i32) (local $counter i32)
    (block $done
      (loop $again
        (br_if $done (i32.eq (local.get $counter) (i32.const -24)))
        (global.set $g (i32.const 1))
        (local.set $result (i32.const -128))
        (local.set $counter (i32.add (local.get $counter) (i32.const -3)))
        (br $again)))
    (local.get $result)))
