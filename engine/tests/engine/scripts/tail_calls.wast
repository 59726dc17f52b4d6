;; Each chain is a million calls long, which no stack holds.
(module $first
  (type $step (func (param i32) (result i32)))
  (table (export "table") 2 funcref)
  (memory 1) (data (i32.const 0) "\01")
  (global $own (mut i32) (i32.const 10))
  (elem (i32.const 0) $ping)

  ;; No arguments on the stack, then two, then nine, and round again.
  (func $few (export "few") (param $n i32) (param $sum i64) (result i64 f64)
    (if (i32.eqz (local.get $n)) (then (return (local.get $sum) (f64.const 0.5))))
    (return_call $some (i32.sub (local.get $n) (i32.const 1)) (i64.const 1) (i64.const 2) (i64.const 3) (i64.const 4)
      (i64.const 5) (i64.const 6) (local.get $sum)))
  (func $some (param $n i32) (param i64 i64 i64 i64 i64 i64) (param $sum i64) (result i64 f64)
    (return_call $many (local.get $sum) (local.get 6) (local.get 5) (local.get 4) (local.get 3) (local.get 2)
      (local.get 1) (i64.const 7) (i64.const 8) (i64.const 9)
      (f64.const 0) (f64.const 1) (f64.const 2) (f64.const 3) (f64.const 4) (f64.const 5) (f64.const 6) (f64.const 7)
      (f64.const 8) (f32.const 9) (i32.const -1) (i64.const 100) (local.get $n)))
  (func $many (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f32 i32 i64 i32)
    (result i64 f64)
    ;; 6 * 1 + 9 + 8 + 9 + 100 - 1
    (return_call $few (local.get 22)
      (i64.add (i64.add (i64.add (local.get 0) (i64.mul (local.get 1) (local.get 6))) (local.get 9))
        (i64.add (i64.add (i64.trunc_f64_s (local.get 18)) (i64.trunc_f32_s (local.get 19)))
          (i64.add (local.get 21) (i64.extend_i32_s (local.get 20)))))))

  ;; Arguments on the stack change places.
  (func $rotate (export "rotate") (param i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32 i32 i32)
    (if (i32.eqz (local.get 0)) (then (return (local.get 6) (local.get 7) (local.get 8))))
    (return_call $rotate (i32.sub (local.get 0) (i32.const 1)) (local.get 1) (local.get 2) (local.get 3) (local.get 4)
      (local.get 5) (local.get 7) (local.get 8) (local.get 6)))

  ;; The ninth vector is on the stack.
  (func $narrow (export "vectors") (param $n i32) (param $v v128) (result v128)
    (if (i32.eqz (local.get $n)) (then (return (local.get $v))))
    (return_call $broad (local.get $n) (v128.const i64x2 1 2) (local.get $v) (local.get $v) (local.get $v) (local.get $v)
      (local.get $v) (local.get $v) (local.get $v) (local.get $v)))
  (func $broad (param i32 v128 v128 v128 v128 v128 v128 v128 v128 v128) (result v128)
    (return_call $narrow (i32.sub (local.get 0) (i32.const 1)) (i64x2.add (local.get 1) (local.get 9))))

  (func $ping (param $n i32) (result i32)
    (if (i32.eqz (local.get $n)) (then (return (i32.load8_u (i32.const 0)))))
    (return_call_indirect (type $step) (i32.sub (local.get $n) (i32.const 1)) (i32.const 1)))
  ;; A direct call that comes back from the other instance, and must find its own memory and globals.
  (func (export "across") (param $n i32) (result i32 i32 i32)
    (call $ping (local.get $n)) (i32.load8_u (i32.const 0)) (global.get $own))
  (export "ping" (func $ping))

  ;; `$forward` is inlined, as a tail call and as an ordinary one.
  (func $forward (param i32) (result i32) (return_call_indirect (type $step) (local.get 0) (i32.const 0)))
  (func $forward_twice (param i32) (result i32) (return_call $forward (local.get 0)))
  (func (export "inlined") (param $n i32) (result i32)
    (i32.add (call $forward_twice (local.get $n)) (i32.const 100)))
  (export "forward" (func $forward_twice)))
(register "first" $first)

(module
  (import "first" "table" (table 2 funcref))
  (import "first" "forward" (func $forward (param i32) (result i32)))
  (memory 1) (data (i32.const 0) "\02")
  (global $own (mut i32) (i32.const 20))
  (elem (i32.const 1) $pong)
  (func $pong (param $n i32) (result i32)
    (if (i32.eqz (local.get $n)) (then (return (i32.load8_u (i32.const 0)))))
    (return_call $forward (i32.sub (local.get $n) (i32.const 1)))))

(assert_return (invoke $first "few" (i32.const 400000) (i64.const 3)) (i64.const 52400003) (f64.const 0.5))
(assert_return
  (invoke $first "rotate" (i32.const 1000000) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0)
    (i32.const 1) (i32.const 2) (i32.const 3))
  (i32.const 2) (i32.const 3) (i32.const 1))
(assert_return (invoke $first "across" (i32.const 1)) (i32.const 2) (i32.const 1) (i32.const 10))
(assert_return (invoke $first "across" (i32.const 1000000)) (i32.const 1) (i32.const 1) (i32.const 10))
(assert_return (invoke $first "across" (i32.const 1000001)) (i32.const 2) (i32.const 1) (i32.const 10))
(assert_return (invoke $first "inlined" (i32.const 1000001)) (i32.const 102))
(assert_return (invoke $first "vectors" (i32.const 500000) (v128.const i64x2 5 6)) (v128.const i64x2 500005 1000006))
