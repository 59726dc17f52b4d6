(module
  ;; Its local must be zero again on every call.
  (func $fresh (param i32) (result i32) (local i32)
    (if (local.get 0) (then (local.set 1 (i32.add (local.get 1) (i32.const 1)))))
    (local.get 1))
  (func (export "locals") (result i32) (local $i i32) (local $sum i32)
    (loop
      (local.set $sum (i32.add (local.get $sum) (call $fresh (i32.const 1))))
      (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 5))))
    (local.get $sum))

  (func $classify (param i32) (result i32)
    (block (block (block (br_table 0 1 0 2 (local.get 0))) (return (i32.const 1))) (return (i32.const 10)))
    (i32.const 100))
  (func $triangle (param i32) (result i32) (local i32)
    (loop
      (local.set 1 (i32.add (local.get 1) (local.get 0)))
      (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
    (local.get 1))
  (func (export "control") (result i32 i32) (local $i i32) (local $a i32) (local $b i32)
    (loop
      (local.set $a (i32.add (local.get $a) (call $classify (local.get $i))))
      (local.set $b (i32.add (local.get $b) (call $triangle (local.tee $i (i32.add (local.get $i) (i32.const 1))))))
      (br_if 0 (i32.lt_u (local.get $i) (i32.const 4))))
    (local.get $a) (local.get $b))

  (func $swap (param i32 f64) (result f64 i32) (local.get 1) (local.get 0))
  (func $back (param f64 i32) (result i32 f64) (local.get 1) (local.get 0))
  (func (export "results") (param i32 f64) (result f64 i32)
    (call $swap (call $back (call $swap (local.get 0) (local.get 1)))))

  (func $one (result i32) (i32.const 1))
  (func $two (result i32) (i32.add (call $one) (i32.const 1)))
  (func (export "nested") (result i32) (i32.mul (call $two) (call $two)))

  (func $ping (call $pong))
  (func $pong (call $ping))
  (func (export "recursive") (call $ping))

  (func $quotient (param i32) (result i32) (i32.div_u (i32.const 1) (local.get 0)))
  (func (export "trap") (drop (call $quotient (i32.const 0)))))
(assert_return (invoke "locals") (i32.const 5))
(assert_return (invoke "control") (i32.const 112) (i32.const 20))
(assert_return (invoke "results" (i32.const 1) (f64.const 2)) (f64.const 2) (i32.const 1))
(assert_return (invoke "nested") (i32.const 4))
(assert_exhaustion (invoke "recursive") "call stack exhausted")
(assert_trap (invoke "trap") "integer divide by zero")
